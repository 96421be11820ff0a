// A store's repository as the back end of a push.
#pragma once

#include "receive/backend.h"
#include "store/commit/push.h"

namespace maka::store {

// Whether the repository has never had a ref, and so takes the hash of the push that brings the first.
bool awaits_first_push(Store& store, const ReplicaStates& states);

// As `receive::Backend::judge`, for pushes whose tickets are spent. `listed` is from `read_states_for_push`;
// if its hash is not that of the pushes, it must await its first push. A fault of the store becomes the
// result of the refs that it concerns. `store` must outlive the result.
std::unique_ptr<receive::JudgedBatch> judge_for_clients(Store& store, ReplicaStates listed,
                                                        std::vector<receive::StagedPush*> pushes);

} // namespace maka::store
