// Copies history between replicas: the entries of their journals, and the commits that those name but that no
// ref reaches any more. So a replica that was away, or is new, can still undo a forced push.
#pragma once

#include "store/commit/replica_states.h"

namespace maka::store {

constexpr std::string_view repair_hint = "git maka verify <store> --objects || git maka repair <store>";

// How much work bringing a replica up to date may take.
enum class CatchUpLimit { any, only_small };

enum class CatchUp {
    done,
    too_large, // It was given up, under `CatchUpLimit::only_small`.
};

struct HistoryTransfer {
    // A decided state, and its refs, whose objects the target has.
    State state;
    RefTable refs;
    // The nodes to copy from.
    NodeNames witnesses;
    // The target is the copy that is being rebuilt, instead of the replica.
    bool is_rebuild = false;
    // The target has the history up to this generation.
    std::uint64_t after_generation = 0;
    CatchUpLimit limit = CatchUpLimit::any;
};

// Gives `node` the journal entries that it lacks and the commits that they name, each from any witness that
// has it. What cannot be copied is only a warning, since the refs matter more.
CatchUp copy_history(Store& store, const std::string& name, const std::string& node,
                     const HistoryTransfer& job);

// Copies history from all members that are up to each usable replica, except the one on `leaving`. The caller
// holds the lease.
void share_history(Store& store, const ReplicaStates& states,
                   const std::optional<std::string>& leaving = std::nullopt);

// Runs `share_history` under a lease of its own, if some replica lacks something. Returns the nodes that
// gained.
NodeNames mend_history(Store& store, ReplicaStates states);

// Makes it safe to remove the replica on `leaving`, which need not be a member: each commit that the log
// names and that only this replica has is copied to the usable others. Throws if it cannot be.
void rescue_history(Store& store, const ReplicaStates& states, const std::string& leaving);

} // namespace maka::store
