// Whose turn it is to be verified. The place is kept in the catalog, so that passes from cron go on from one
// another, and several watchers share the work.
#pragma once

#include "store/commit/store.h"

namespace maka::store {

// Returns the next `count` of the sorted `names`, going round, and moves the place on.
std::set<std::string> take_from_rotation(Store& store, const std::vector<std::string>& names,
                                         std::size_t count);

} // namespace maka::store
