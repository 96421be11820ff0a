// A git client's push to a store: from its plan to the results of its refs.
#pragma once

#include "store/commit/push.h"
#include "transfer/push/push.h"

namespace maka::store {

// Whether the repository has never had a ref, and so takes the hash of the push that brings the first.
bool awaits_first_push(Store& store, const ReplicaStates& states);

// Settles each pending ref of `plan`, or throws. `states` is from `read_states_for_push`; if its hash is not
// that of `local`, it must await its first push.
void push_for_client(Store& store, ReplicaStates states, git::OpenRepository& local, transfer::PushPlan& plan,
                     const transfer::PushOptions& options);

} // namespace maka::store
