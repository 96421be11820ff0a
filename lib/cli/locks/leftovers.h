// The files that a writer leaves in a repository if it dies. A live writer's files look just the same.
#pragma once

#include "git/base/layout.h"
#include "platform/base/filesystem.h"

#include <string>
#include <vector>

namespace maka::cli {

struct StrayFile {
    // Relative to the common directory.
    std::string name;
    std::string path;
    platform::FileStatus status;
    // For a lock, what it blocks; for a leftover, what it is.
    std::string meaning;
};

// Both searches sort by name, and follow no symlink. `packed-refs.new` counts as a lock, since it blocks as
// one.
std::vector<StrayFile> find_locks(const git::Layout& layout);
std::vector<StrayFile> find_leftovers(const git::Layout& layout);

// Where git 2.54 and later may note who took a lock.
std::string pid_file_of(const StrayFile& lock);

} // namespace maka::cli
