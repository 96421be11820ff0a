// The three ways in which a directory comes to be a store's: made new, joined to a catalog, or recovered.
#pragma once

#include "store/directory.h"
#include "store/recover.h"

namespace maka::store {

// Throws `bad_request` if the nodes are stamped already, or the directory or the catalog has a store.
// `is_shared` lets the group of the directory and of local nodes use them.
void found_store(const admission::StorePlace& place, const catalog::Location& catalog,
                 std::vector<catalog::NodeEntry> nodes, std::size_t replicas, bool is_shared,
                 const git::Config& config);

// Makes the directory another way into the store of that catalog, or points it at the catalog's new place.
void join_store(const admission::StorePlace& place, const catalog::Location& catalog,
                const git::Config& config);

// The plan's nodes need only names and locations: their stamps say the rest. Without a `catalog`, it is where
// the directory says, or else embedded.
std::vector<Recovered> recover_store(const admission::StorePlace& place,
                                     const std::optional<catalog::Location>& catalog, RecoveryPlan plan,
                                     const git::Config& config);

// Takes the store to another catalog, in a new epoch. Clients of the old one are refused from the start.
// It can be killed and run again, or called off by a move to the present catalog. Returns the number of
// records.
std::size_t move_catalog(const admission::StorePlace& place, const catalog::Location& destination,
                         const git::Config& config);

} // namespace maka::store
