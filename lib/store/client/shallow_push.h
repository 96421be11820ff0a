// Which refs of a push from a shallow clone would leave a gap in a repository's history.
#pragma once

#include "git/objects/history.h"
#include "store/commit/replica_states.h"

namespace maka::store {

// The commits, among `tips` and their ancestors, that lead to a place where the history of `local` is cut off
// and no replica has the rest.
git::IdSet cut_off_tips(Store& store, const ReplicaStates& states, const git::Repository& local,
                        const std::vector<git::ObjectId>& tips);

} // namespace maka::store
