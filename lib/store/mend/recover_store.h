// `git maka recover` up to the protocol: it finds the nodes, and makes sure that no catalog is in use.
#pragma once

#include "store/client/open.h"
#include "store/mend/recover.h"

namespace maka::store {

// The plan's nodes need only names and locations: their stamps say the rest. Those that it does not name are
// found from what the directory, the catalog and the nodes remember. Without a `catalog`, it is where the
// directory says, or else embedded. Throws `catalog_moved`, and changes nothing, if that would displace
// another.
std::vector<Recovered> recover_store(const admission::StorePlace& place,
                                     const std::optional<catalog::Location>& catalog, RecoveryPlan plan,
                                     const git::Config& config);

} // namespace maka::store
