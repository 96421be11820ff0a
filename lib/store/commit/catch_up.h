// Brings replicas back to the record. It reads only what it can check, is fenced like a push, and overwrites
// no tip that is not in the journal and no object at all.
#pragma once

#include "store/commit/history_copy.h"
#include "store/commit/transaction.h"

namespace maka::store {

// Whether to build a new copy beside the replica and swap it in, instead of changing the replica in place.
enum class Rebuild {
    if_needed, // Only if there is no replica, or none that can be mended.
    always,
};

struct RepairOptions {
    Rebuild rebuild = Rebuild::if_needed;
    CatchUpLimit limit = CatchUpLimit::any;
    // What the replica's journal calls it.
    NoteKind kind = NoteKind::repair;
    // The result of `preload`: refs whose objects the replica has been sent already.
    std::optional<RefTable> preloaded = std::nullopt;
    // The nodes from which the replica gets the history that it lacks.
    NodeNames witnesses = {};
};

// Whether copying from another node might avoid the error.
bool is_fault_of_source(const Error& error);

// Sets one replica to a decided state. Throws if that fails.
CatchUp restore_replica(LeasedRepository& leased, const std::string& node, const State& state,
                        const RefTable& refs, const ObjectSource& object_source, const RepairOptions& how);

struct Restored {
    std::string source;
    CatchUp outcome;
};

// Is told why restoring from one source has failed. It may throw, to give up on the others.
using SourceFailure = std::function<void(const std::string& source, const Error& error)>;

// Runs `restore_replica` with the objects of each of `sources` in turn, until one does not throw. All of them
// are its witnesses. Returns nothing if every source has failed.
std::optional<Restored> restore_from_any(LeasedRepository& leased, const std::string& node,
                                         const State& state, const RefTable& refs, NodeNames sources,
                                         RepairOptions how, const SourceFailure& on_failure);

// Sends a node the objects that `mend_from_peers` would, but under no lease, so that pushes go on meanwhile.
// Returns the refs whose objects the node now has, or nothing if that fails.
std::optional<RefTable> preload(Store& store, const ReplicaStates& states, const std::string& node,
                                Rebuild rebuild = Rebuild::if_needed);

// Restores `target` to the record from the other replicas, and updates its condition or its note with the
// result. `states` must have the refs. Returns the nodes that may have damaged objects.
NodeNames mend_from_peers(LeasedRepository& leased, const ReplicaStates& states, Replica& target,
                          RepairOptions how);

// A source that collects objects from the replica on `node`.
ObjectSource objects_on(Store& store, const std::string& name, const std::string& node);

// Reads the replicas under the lease, and catches up those that are behind: at any cost while the majority
// needs them, and otherwise only if that is quick. Afterwards a majority has durably applied the record, or
// it throws `no_quorum`.
ReplicaStates restore_quorum(LeasedRepository& leased);

// The nodes to copy from: the usable replicas, and last the damaged ones. Those may still have the objects
// that another lacks, and all that is copied is checked.
NodeNames sources_in(const ReplicaStates& states);

// The record's refs, from any replica that has them, even one whose objects are damaged.
std::optional<RefTable> find_refs(Store& store, const ReplicaStates& states);

} // namespace maka::store
