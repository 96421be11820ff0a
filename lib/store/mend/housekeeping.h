// Looks after the files of a store that belong to no repository.
#pragma once

#include "admission/ticket.h"
#include "store/commit/store.h"

namespace maka::store {

// Writes damaged stamps anew, brings each node's notice and the directory up to date, and gives a checksum to
// the documents in the catalog that lack one. Returns the nodes that it has stamped.
NodeNames keep_house(Store& store, const admission::StorePlace& place);

} // namespace maka::store
