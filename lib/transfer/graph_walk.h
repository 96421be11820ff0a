// The walk for a transfer that needs much of the source. Its cost follows the size of the source's packs.
#pragma once

#include "transfer/object_list.h"

namespace maka::transfer {

// It also throws for damage that the transfer would not touch, and may not name the object.
ObjectList walk_link_graph(Endpoint& source, Holdings& holdings, const std::vector<git::ObjectId>& wanted);

} // namespace maka::transfer
