// The walk for a transfer that needs much of the source. Its cost follows the size of the source's packs.
#pragma once

#include "transfer/objects/object_list.h"

namespace maka::transfer {

// Lists what the destination lacks. It throws for a damaged copy of an object even if another copy is sound.
// If the destination is empty, the walk leaves the closure that it found with the largest pack's verifier,
// for later clones.
ObjectList walk_link_graph(git::OpenRepository& source, Haves& haves,
                           const std::vector<git::ObjectId>& wanted);

} // namespace maka::transfer
