// The life of one repository under faults, as a seed decides it.
#pragma once

#include "world.h"

namespace maka::simulation {

// Plays one run, and returns the first promise that was broken, if any was.
std::optional<std::string> simulate(World& world);

} // namespace maka::simulation
