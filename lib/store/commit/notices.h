// Tells the nodes about the catalog, and asks them about it. A notice decides nothing: it finds the nodes
// while the catalog is away, and shows that a catalog has been replaced.
#pragma once

#include "store/commit/store.h"

namespace maka::store {

// Safe to follow from any client, since `recover` refuses to displace a catalog that is in use.
constexpr const char* recover_hint = "rebuild it from the nodes: git maka recover <store>";

// Gives the present settings to the store's directory and to each node that is up. `watch` catches up the
// rest.
void announce_settings(Store& store);

// Among those of the nodes that answer soon.
std::optional<CatalogNotice> newest_notice(Store& store);

// Whether the notice is of a catalog at another place, and in a later epoch.
bool is_of_later_catalog(const CatalogNotice& notice, const std::string& place, std::uint64_t epoch);
// Throws `catalog_moved` if it is.
void expect_same_catalog(const CatalogNotice& notice, const std::string& place, std::uint64_t epoch);
// The same for the newest notice, and the store's own catalog.
void expect_latest_catalog(Store& store);

std::string hint_to_follow(const std::string& place);
[[noreturn]] void fail_for_moved_catalog(const std::string& place, std::string_view remark = {});

} // namespace maka::store
