// Finds damage, and marks it in the record. Only bad data is damage: a check that could not run marks
// nothing.
#pragma once

#include "store/commit/transaction.h"

namespace maka::store {

// Moves strays aside and writes derived files anew, on each replica whose node answers. Returns the nodes
// where there were any. Nodes that hang are marked as down in `states`, so that nothing waits for them
// without a deadline.
NodeNames tidy_replicas(Store& store, ReplicaStates& states);

struct ObjectCheck {
    // What is wrong, by node.
    std::map<std::string, std::string> damage;
    // The error of the first check that could not run.
    std::optional<Error> failure;
};
// Checks every object on each of `nodes`. There is no deadline, since `git fsck` shows no progress.
ObjectCheck check_objects_on(Store& store, const std::string& name, const NodeNames& nodes);

// Marks the replicas in `damage` as damaged, and also those whose refs fail their own checksum. Returns what
// is wrong with each that it marked.
std::map<std::string, std::string> mark_damage(Store& store, const std::string& name,
                                               std::map<std::string, std::string> damage);

enum class VerifyDepth {
    refs,
    objects, // The refs, and every object too.
};

// Checks each replica, and marks those that fail as damaged. If a
// check could not run it throws, once the others' findings are marked.
ReplicaStates verify(Store& store, const std::string& name, VerifyDepth depth);

} // namespace maka::store
