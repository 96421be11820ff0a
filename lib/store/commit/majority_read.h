// Reads a repository while its catalog is away.
//
// A push is acknowledged once a majority of the members has applied it, and so is a change of members, by a
// majority of the old ones too. So among any majority, the newest applied state has every acknowledged push.
#pragma once

#include "store/commit/replica_states.h"

namespace maka::store {

// What each node, by its name, says of its replica.
using Views = std::map<std::string, ReplicaView>;

// What a replica has applied, counting an apply that was cut short after the refs had moved. Nothing if its
// refs do not bear that out.
std::optional<State> sound_state_of(const ReplicaView& view);

// Any state is newer than none.
bool is_newer(const State& state, const std::optional<State>& other);

// Returns the newest state that a majority shows, in the place of a record. Nothing if no majority of that
// state's members answers, or the repository is gone. The store must have its settings.
std::optional<ReplicaStates> read_states_by_majority(Store& store, const std::string& name);

} // namespace maka::store
