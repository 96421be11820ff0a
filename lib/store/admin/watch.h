// One pass of a watcher, which keeps a store healthy with nobody at hand. Several may run at once.
#pragma once

#include "admission/ticket.h"
#include "store/admin/job.h"

namespace maka::store {

struct WatchOptions {
    // The least time from starting on one repository to starting on the next.
    platform::Duration time_per_repository;
    // How many repositories a pass verifies and packs. They take turns, from pass to pass.
    std::size_t verified_per_pass;
};

// Repairs the nodes' own files, clears leftovers, takes in blank disks, repairs what is behind or damaged,
// and verifies and packs the repositories whose turn it is. `job` must not be a dry run.
//
// A watcher runs for long, so it keeps no admission: it calls `admit` each time that it opens the store.
void watch_once(const std::function<admission::StorePlace()>& admit, const git::Config& config,
                const WatchOptions& options, AdminJob& job);

} // namespace maka::store
