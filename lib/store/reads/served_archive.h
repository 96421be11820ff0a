// Answers the request of `git archive --remote`. Nothing that the client does would show a wrong byte in it.
#pragma once

#include "store/reads/held_answer.h"

namespace maka::store {

void answer_archive(const git::Repository& snapshot, const std::string& request, HeldAnswer& answer);

} // namespace maka::store
