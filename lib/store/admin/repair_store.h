// Decides how to bring replicas back to current: from their peers, or if none is whole, by salvage.
#pragma once

#include "admission/ticket.h"
#include "store/admin/job.h"
#include "store/health/health.h"

namespace maka::store {

constexpr const char* node_down_hint =
    "bring the node back; if it is gone for good, see: git maka node replace -h";

// Repairs the repository `only`, or else the nodes' own files and then every repository. `outside` is as in
// `RepairContext`.
void repair_store(const admission::StorePlace& place, Store& store, const std::optional<std::string>& only,
                  const git::Repository* outside, AdminJob& job);

struct RepairContext {
    // A clone that may supply objects which no replica has whole. With one, every object is checked.
    const git::Repository* outside = nullptr;
    // A watcher's scan. The nodes that it found down are not reported again, and a replica that refuses
    // pushes is a failure instead of a warning.
    const StoreHealth* scan = nullptr;
};

// Reports what it has repaired, and then throws unless every replica is usable.
void repair_repository(Store& store, const std::string& name, const RepairContext& context, AdminJob& job);

// Repairs the files that belong to no repository, such as the nodes' stamps. It writes even in a dry run.
void repair_node_files(const admission::StorePlace& place, Store& store, AdminJob& job);

} // namespace maka::store
