// The checks that `receive.fsckObjects` or `transfer.fsckObjects` asks of a push.
#pragma once

#include "store/commit/replica_states.h"

namespace maka::store {

// Whether git's `fsck` passes the objects that `tips` would add to the repository. It says why not on
// standard error. As through file://, only the system's and the user's own config count: they are what
// `receive-pack` would read.
bool passes_fsck(Store& store, const ReplicaStates& states, const git::Repository& local,
                 const std::vector<git::ObjectId>& tips);

} // namespace maka::store
