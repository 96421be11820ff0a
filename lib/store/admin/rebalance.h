// Moves a repository's replicas to other nodes while pushes go on.
#pragma once

#include "store/commit/store.h"
#include "store/model/placement.h"

namespace maka::store {

// Changes one member at a time, each as a transaction on a majority of both the old and the new list. An old
// copy goes only after the new one has passed `git fsck`, and the others have the commits that the log names.
// Members that have left the store are replaced first, all at once. A move can be killed, and planned and run
// again.
void move_replicas(Store& store, const std::string& name, Move move);

} // namespace maka::store
