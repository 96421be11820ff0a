// Tells the nodes about the catalog, and asks them about it. A notice decides nothing: it finds the nodes
// while the catalog is away, and shows that a catalog has been replaced.
#pragma once

#include "store/commit/store.h"

namespace maka::store {

// This hint is safe to follow from any client, since `recover` refuses to displace a catalog that is in use.
constexpr const char* recover_hint = "rebuild it from the nodes: git maka recover <store>";

// Gives the present settings to the store's directory and to each node that is up. `watch` catches up the
// rest.
void announce_settings(Store& store);

// The newest of this store's notices, among the nodes that answer soon.
std::optional<CatalogNotice> newest_notice(Store& store);

// Whether the notice is of a catalog at another place, and in a later epoch.
bool is_of_later_catalog(const CatalogNotice& notice, const std::string& place, std::uint64_t epoch);
// Throws `catalog_moved` if `is_of_later_catalog`.
void expect_same_catalog(const CatalogNotice& notice, const std::string& place, std::uint64_t epoch);
// Throws `catalog_moved` if the nodes' newest notice is of a later catalog than the one that `store` uses.
void expect_latest_catalog(Store& store);

std::string hint_to_follow(const std::string& place);
[[noreturn]] void fail_for_moved_catalog(const std::string& place, std::string_view remark = {});

} // namespace maka::store
