// Moves the replicas of all of a store's repositories, off one node or to where they belong. Pushes go on
// meanwhile, and either call can be killed and run again.
#pragma once

#include "store/admin/job.h"

namespace maka::store {

enum class DrainOutcome { node_retired, replicas_remain };

// Marks the node as draining, moves its replicas to the others, and takes it off the store's list. If
// replicas remain, so does the mark.
DrainOutcome drain_node(Store& store, const std::string& node, AdminJob& job);

// Moves replicas to where the nodes' weights and zones place them.
void rebalance_store(Store& store, AdminJob& job);

} // namespace maka::store
