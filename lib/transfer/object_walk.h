// The in-process walk. It compares each new commit's tree with its parents', so its cost follows the change.
#pragma once

#include "transfer/object_list.h"

#include <optional>

namespace maka::transfer {

// Nothing if it would have to read more than `budget` commits and trees.
std::optional<ObjectList> walk_objects(Endpoint& source, Holdings& holdings,
                                       const std::vector<git::ObjectId>& wanted, std::size_t budget);

} // namespace maka::transfer
