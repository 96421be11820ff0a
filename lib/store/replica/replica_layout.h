// Which files belong in a replica. Git's programs heed many that Maka never writes, such as `shallow` and
// `objects/info/alternates`, so every other file is a stray.
#pragma once

#include "git/base/object_id.h"

#include <string>
#include <vector>

namespace maka::store {

constexpr const char* applied_file = "maka-state";
constexpr const char* intent_file = "maka-intent";
constexpr const char* journal_file = "maka-journal";
constexpr std::string_view staged_prefix = "maka-next-";

// The entries at the top of a replica, by name.
struct TopFiles {
    std::vector<std::string> strays;
    std::vector<std::string> locks;
    // Maka's own temporary files, each on its way to replacing another.
    std::vector<std::string> temporary;
    bool has_refs = false;

    explicit TopFiles(const std::string& git_dir);
};

// Each name starts with "objects/". An index that git derives from the objects counts as a stray if it is
// damaged.
std::vector<std::string> strays_among_objects(const std::string& git_dir, git::HashAlgorithm hash);

} // namespace maka::store
