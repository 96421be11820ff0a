// `git maka recover`: finds the nodes, makes sure that no catalog is in use, and then runs recover.h.
#pragma once

#include "store/client/open.h"
#include "store/mend/recover.h"

namespace maka::store {

// The plan's nodes need only names and locations: their stamps say the rest. The nodes that it does not name
// are found from what the directory, the catalog and the nodes remember. If `catalog` is not given, the new
// catalog is where the directory says, or else embedded. Throws `catalog_moved`, and changes nothing, if that
// would displace another catalog.
std::vector<Recovered> recover_store(const admission::StorePlace& place,
                                     const std::optional<catalog::Location>& catalog, RecoveryPlan plan,
                                     const git::Config& config);

} // namespace maka::store
