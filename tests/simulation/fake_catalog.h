// A catalog in memory, with no promise beyond those of catalog/model/catalog.h.
#pragma once

#include "catalog/model/catalog.h"
#include "catalog/model/record.h"
#include "world.h"

namespace maka::simulation {

struct CatalogData {
    struct Hold {
        std::string holder;
        Duration expiry;
    };

    std::map<std::string, std::string> entries = {};
    std::uint64_t counter = 0;
    std::map<std::string, Hold> leases = {};
    // While a write can be read but has not been synced: the entries without it, and what it decides.
    std::optional<std::map<std::string, std::string>> durable_entries = std::nullopt;
    std::string unsynced_transaction = {};
    Duration away_until = {};

    void cut_power(World& world);
};

// Is shown each record that is written.
using RecordWatcher = std::function<void(const std::string& key, const catalog::Record&)>;

// A local catalog runs in its caller's process, which may die between a write and its sync.
std::shared_ptr<catalog::Catalog> connect(World& world, std::shared_ptr<CatalogData> data, bool is_remote,
                                          RecordWatcher watcher);

} // namespace maka::simulation
