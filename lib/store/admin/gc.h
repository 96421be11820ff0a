// Packs and prunes replicas, one at a time and while pushes go on, and clears away what interrupted commands
// have left.
#pragma once

#include "store/admin/job.h"
#include "store/health/health.h"

namespace maka::store {

struct GcOptions {
    // One repository instead of the whole store.
    std::optional<std::string> only = std::nullopt;
    // Also drop the journal entries that are older than this, and the objects that nothing else reaches.
    std::optional<std::chrono::seconds> prune_after = std::nullopt;
};

// Packs each repository in full; for a whole store, `clear_leftovers` comes first. A prune reports a failure
// for every copy that may still hold what was to go.
void collect_garbage(Store& store, const GcOptions& options, AdminJob& job);

// Packs each usable replica, even if another fails, and then fills the gaps in their journals. The nodes that
// `scan`, if given, found down are not reported again.
void pack_repository(Store& store, const std::string& name, const Compaction& how, AdminJob& job,
                     const StoreHealth* scan = nullptr);

// Finishes the renames, purges and moves that were cut off, or had to leave a node out.
void clear_leftovers(Store& store, AdminJob& job);

} // namespace maka::store
