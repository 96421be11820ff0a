// Makes a store, joins a directory to one, or takes one to another catalog.
#pragma once

#include "store/client/open.h"

namespace maka::store {

enum class StoreAccess {
    by_umask,
    group, // The group of the store's directory, and of each local node's, may use it.
};

// Stamps the nodes, and writes the catalog's settings and then the descriptor. It can be killed and run
// again. Throws `bad_request` if a node, the directory or the catalog belongs to a store already.
void init_store(const admission::StorePlace& place, const catalog::Location& catalog,
                std::vector<catalog::NodeEntry> nodes, std::size_t replicas, StoreAccess access,
                const git::Config& config);

// Makes the directory another way into the store of that catalog, or points it at the catalog's new place.
void join_store(const admission::StorePlace& place, const catalog::Location& catalog,
                const git::Config& config);

// Takes the store to another catalog, in a new epoch. Clients of the old one are refused from the start.
// The move can be killed and run again, or called off by a move to the present catalog. Returns the number of
// records.
std::size_t move_catalog(const admission::StorePlace& place, const catalog::Location& destination,
                         const git::Config& config);

} // namespace maka::store
