// Decides whether one repository that did each operation at a single moment could have given a history.
#pragma once

#include "history.h"

namespace maka::simulation {

// Nothing if the history is linearizable; otherwise where the best order that was found gets stuck.
// It is exact for any history, and fast where pushes bring new values. Throws `std::runtime_error` rather
// than search for minutes.
std::optional<std::string> find_violation(const History& history);

} // namespace maka::simulation
