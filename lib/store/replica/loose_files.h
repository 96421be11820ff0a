// The files below a replica's `refs`. Maka writes none, so each is someone's edit, or a stray such as a sync
// client leaves in every directory.
#pragma once

#include "git/base/object_id.h"

#include <string>
#include <vector>

namespace maka::store {

// Each name starts with "refs/".
struct LooseFiles {
    // The files that hold a ref, or hide a packed one.
    std::vector<std::string> refs;
    std::vector<std::string> strays;
    std::vector<std::string> locks;

    LooseFiles(const std::string& git_dir, git::HashAlgorithm hash);
};

} // namespace maka::store
