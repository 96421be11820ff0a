// Checks objects before git's programs send them. Those copy packed bytes to a client without looking at
// them, and hash no blob that they read.
#pragma once

#include "git/objects/object_database.h"

#include <functional>
#include <string_view>
#include <vector>

namespace maka::git {

// Throws unless each object is there, and every copy that git might take of it is sound.
void expect_sound_copies(ObjectDatabase& objects, std::vector<ObjectId> ids);

// Reads, and so checks, all trees below `roots`, which are commits, trees or tags of either. Adds to `blobs`
// those whose path is chosen. A directory must be chosen if anything below it is.
void check_trees(ObjectDatabase& objects, const std::vector<ObjectId>& roots,
                 const std::function<bool(std::string_view path)>& is_chosen, std::vector<ObjectId>& blobs);

} // namespace maka::git
