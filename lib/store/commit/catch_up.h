// Brings replicas back to the record. It reads only what it can check, is fenced like a push, and overwrites
// no tip that is not in the journal and no object at all.
#pragma once

#include "store/commit/transaction.h"

namespace maka::store {

enum class CatchUpLimit { any, only_small };

struct RepairOptions {
    // Make it anew beside the old one, as also happens when there is nothing to mend.
    bool rebuild = false;
    CatchUpLimit effort = CatchUpLimit::any;
    std::string kind = "repair";
    // From `preload`.
    std::optional<RefTable> preloaded = std::nullopt;
    // It takes over the history that it lacks and these nodes know.
    NodeNames witnesses = {};
};

// Whether another supplier might do better.
bool is_fault_of_source(const Error& error);

// Sets one replica to a decided state. False if that would be more than the effort. Throws if it fails.
bool restore_replica(LeasedRepository& leased, const std::string& node, const State& state,
                     const RefTable& refs, const ObjectSource& object_source, const RepairOptions& how);

// Sends a node the objects that `mend_from_peers` would, but under no lease, so that pushes go on meanwhile.
// Nothing if that fails.
std::optional<RefTable> preload(Store& store, const ReplicaStates& states, const std::string& node,
                                bool rebuild);

// Restores `target` from each source in turn until one works, and updates it with the result. Returns the
// nodes that may have damaged objects.
NodeNames mend_from_peers(LeasedRepository& leased, const ReplicaStates& states, Replica& target,
                          RepairOptions how);

ObjectSource objects_on(Store& store, const std::string& name, const std::string& node);

// Surveys under the lease, and catches up the replicas that are behind: at any cost while the majority needs
// them, and otherwise only if that is quick. Afterwards a majority has durably applied the record, or it
// throws `no_quorum`.
ReplicaStates restore_quorum(LeasedRepository& leased);

// The nodes to copy from: the usable replicas, and last the damaged ones. Those may still have the objects
// that another lacks, and all that is copied is checked.
NodeNames sources_in(const ReplicaStates& states);

// The record's refs, from any replica that has them, even one whose objects are damaged.
std::optional<RefTable> find_refs(Store& store, const ReplicaStates& states);

} // namespace maka::store
