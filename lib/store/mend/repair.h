// `git maka repair`: brings every replica of a repository back to its record, whatever that costs.
#pragma once

#include "store/commit/catch_up.h"
#include "store/mend/verify.h"

namespace maka::store {

struct RepairReport {
    std::set<std::string> repaired;
    // The replicas as they are afterwards.
    ReplicaStates states;
    // The nodes whose objects turned out to be damaged, with no good replica to rebuild them from. Repair
    // does not mark these: most of what they have can still be read.
    std::set<std::string> unsound = {};
};

// Which objects a repair checks.
enum class Scrutiny { what_is_copied, every_object };

// Repairs every replica that is up, whatever it costs.
RepairReport repair(Store& store, const std::string& name, Scrutiny scrutiny = Scrutiny::what_is_copied);

// Rebuilds each replica that is behind, damaged or `unsound`, with objects from outside. Returns their nodes.
NodeNames refill(Store& store, const std::string& name, const RefTable& refs,
                 const ObjectSource& object_source, const std::set<std::string>& unsound = {});

} // namespace maka::store
