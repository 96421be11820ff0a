// Receiving a push. A front end
//
// 1. has the back end list its refs, and makes a `Push` of the client's answer;
// 2. stages it, by making a `StagedPush`, in which it may settle refs by rules of its own;
// 3. calls `decide`, which admits, judges and commits;
// 4. words each `StagedPush::result_of` for its client.
#pragma once

#include "admission/gate.h"
#include "receive/backend.h"

namespace maka::receive {

// Each push of the batch keeps its own admission, atomicity, faults and results. This throws only for a fault
// that concerns them all: the results so far then stand, and the fault is the result of each ref that has
// none.
void decide(const admission::Gate& gate, Backend& backend, std::span<StagedPush> batch);

} // namespace maka::receive
