// The walk for a transfer that needs much of the source. Its cost follows the size of the source's packs.
#pragma once

#include "transfer/objects/object_list.h"

namespace maka::transfer {

// It throws for a damaged copy even if another is sound. Where the destination is empty, it gives the largest
// pack's verifier the closure that it has found.
ObjectList walk_link_graph(git::OpenRepository& source, Haves& haves,
                           const std::vector<git::ObjectId>& wanted);

} // namespace maka::transfer
