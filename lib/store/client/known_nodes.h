// A copy of the catalog's settings, kept in a store's directory so that the nodes can be found while the
// catalog is slow, away or lost. The copy may be stale. A failure to read or write it is only logged.
#pragma once

#include "admission/ticket.h"
#include "catalog/model/record.h"

namespace maka::store {

void remember_nodes(const admission::StorePlace& place, const catalog::Settings& settings);
// Returns nothing if there is no copy that can be read.
std::optional<catalog::Settings> recall_nodes(const admission::StorePlace& place);

} // namespace maka::store
