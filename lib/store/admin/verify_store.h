// Checks the replicas of a store's repositories, and marks those that fail as damaged.
#pragma once

#include "store/admin/job.h"
#include "store/health/health.h"
#include "store/mend/verify.h"

namespace maka::store {

// Verifies `only`, or else every repository, and returns the store's health afterwards. Where the check of
// objects cannot run, it reports `CheckFailed` and goes by the refs alone.
StoreHealth verify_store(Store& store, const std::optional<std::string>& only, VerifyDepth depth,
                         AdminJob& job);

} // namespace maka::store
