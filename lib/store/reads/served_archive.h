// Answers the request of `git archive --remote`. The client cannot check an archive, so its objects are
// checked here.
#pragma once

#include "store/reads/held_answer.h"

namespace maka::store {

void answer_archive(const git::Repository& snapshot, const std::string& request, HeldAnswer& answer);

} // namespace maka::store
