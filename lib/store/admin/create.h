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

// Writes the replicas, a majority at least, and then the record. Returns which members lack it, and why.
// Throws `repository_exists`, also when only a node still has pushes of that name.
std::string create(Store& store, const std::string& name, const Seed& seed);

// Puts a new copy's objects in place on one node. It must own all that it uses.
using Filler = std::function<void(Node& node, const Destination& copy)>;

// The same for any state, under a name that is free. It sets the state's transaction and token. The members
// in `left_out` get no replica yet.
std::string establish(LeasedRepository& leased, State state, const RefTable& refs, const std::string& kind,
                      const Filler& fill, const std::set<std::string>& left_out = {});

} // namespace maka::store
