// Brings replicas back to the record. It reads only what it can check, is fenced like a push, and overwrites
// no tip that is not in the journal and no object at all.
#pragma once

#include "store/verify.h"

namespace maka::store {

// Where a repair gets its objects.
using Supplier = std::function<std::shared_ptr<const Cargo>(const Order&)>;

enum class Effort { any, only_small };

struct Mending {
    // Make it anew beside the old one, as also happens when there is nothing to mend.
    bool rebuild = false;
    Effort effort = Effort::any;
    std::string kind = "repair";
    // From `preload`.
    std::optional<RefTable> preloaded = std::nullopt;
    // It takes over the history that it lacks and these nodes know.
    NodeNames witnesses = {};
};

// Whether another supplier might do better.
bool is_fault_of_source(const Error& error);

// Sets one replica to a decided state. False if that would be more than the effort. Throws if it fails.
bool restore_replica(Tenure& tenure, const std::string& node, const State& state, const RefTable& refs,
                     const Supplier& supplier, const Mending& how);

// Sends a node the objects that `mend_from_peers` would, but under no lease, so that pushes go on meanwhile.
// Nothing if that fails.
std::optional<RefTable> preload(Store& store, const Survey& found, const std::string& node, bool rebuild);

// Restores `target` from each source in turn until one works, and updates it with the result. Returns the
// nodes that may have damaged objects.
NodeNames mend_from_peers(Tenure& tenure, const Survey& found, Replica& target, Mending how);

Supplier supplier_at(Store& store, const std::string& name, const std::string& node);

// Surveys under the lease, and catches up the replicas that are behind: at any cost while the majority needs
// them, and otherwise only if that is quick. Afterwards a majority has durably applied the record, or it
// throws `no_quorum`.
Survey restore_quorum(Tenure& tenure);

struct RepairReport {
    std::set<std::string> repaired;
    // As the replicas are afterwards.
    Survey survey;
    // Those whose objects turned out to be damaged, with no good replica to rebuild them from. Repair does
    // not mark these: most of what they have can still be read.
    std::set<std::string> unsound = {};
};

enum class Scrutiny { what_is_copied, every_object };

// Repairs every replica that is up, whatever it costs.
RepairReport repair(Store& store, const std::string& name, Scrutiny scrutiny = Scrutiny::what_is_copied);

// The record's refs, from any replica that has them, even one whose objects are damaged.
std::optional<RefTable> find_refs(Store& store, const Survey& found);

// Rebuilds each replica that is behind, damaged or `unsound`, with objects from outside. Returns their nodes.
NodeNames refill(Store& store, const std::string& name, const RefTable& refs, const Supplier& supplier,
                 const std::set<std::string>& unsound = {});

} // namespace maka::store
