// Makes a repository in a store.
#pragma once

#include "store/commit/catch_up.h"

namespace maka::store {

// What a new repository starts with.
struct Seed {
    RefTable refs;
    std::vector<catalog::PolicyEntry> policy = {};
    // Not needed if there are no refs.
    ObjectSource object_source = nullptr;
};

// Writes the replicas, a majority at least, and then the record.
// Throws `repository_exists`, also when only a node still has pushes of that name.
LaggingNodes create(Store& store, const std::string& name, const Seed& seed);

// Puts a new copy's objects in place on one node. The call may outlast its caller, so it must own all that it
// uses.
using Filler = std::function<void(Node& node, const Destination& copy)>;

// Writes replicas and a record as `create` does, but for any state, under the free name that `leased` holds.
// It sets the state's transaction and token. `kind` goes into the journal. The members in `left_out` get no
// replica yet.
LaggingNodes establish(LeasedRepository& leased, State state, const RefTable& refs, NoteKind kind,
                       const Filler& fill, const std::set<std::string>& left_out = {});

} // namespace maka::store
