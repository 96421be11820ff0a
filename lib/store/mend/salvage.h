// The last resort for a repository that has no whole replica left.
#pragma once

#include "store/commit/catch_up.h"

namespace maka::store {

// Pools every object that is still readable on any replica with those of `outside`, which may be null, and
// rebuilds the replicas as `refill` does. `refs` are the record's, for when no replica has them. Returns the
// nodes that it has rebuilt, and throws `missing_object` if some object is nowhere.
NodeNames salvage(Store& store, const ReplicaStates& states, const git::Repository* outside,
                  std::optional<RefTable> refs = std::nullopt, const std::set<std::string>& unsound = {});

} // namespace maka::store
