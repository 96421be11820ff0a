// The steps of `git maka gc`, which `watch` takes too.
#pragma once

#include "cli/store/batch.h"
#include "store/health/health.h"

namespace maka::cli {

// Also fills the gaps in the replicas' logs. One replica's failure does not keep the others from being
// packed. The nodes that `scan`, if given, found down are not reported again.
void pack_one(store::Store& store, const std::string& name, const store::Compaction& how, Batch& batch,
              const store::StoreHealth* scan = nullptr);

// Finishes the renames, purges and moves that were cut off, or had to leave a node out.
void clear_leftovers(store::Store& store, Batch& batch);

} // namespace maka::cli
