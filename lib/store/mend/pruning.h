// Pruning a repository so that no member keeps what was to go: `begin_pruning`, then `prune_replica` for each
// usable replica, then `is_pruned`. Pushes go on meanwhile.
#pragma once

#include "store/commit/replica_states.h"

namespace maka::store {

// Catches up the replicas that are behind, and drops what would keep old objects or bring them back: intents
// that can no longer be decided, and new copies that were never finished. Returns the replicas as they then
// are.
ReplicaStates begin_pruning(Store& store, const std::string& name);

// Prunes one replica. Waits a while for another process that packs or checks the replica, and throws if that
// goes on.
Compacted prune_replica(Store& store, const std::string& name, const std::string& node,
                        const Compaction& how);

// Whether the pruning holds. It does not if a rename, move or repair since `begun`, the result of
// `begin_pruning`, may have made a copy of what was pruned.
bool is_pruned(Store& store, const ReplicaStates& begun, std::int64_t prune_after);

} // namespace maka::store
