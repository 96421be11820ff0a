// Where a repository keeps its parts.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace maka::git {

// All three paths are absolute. `git_dir` and `common_dir` differ only in a linked worktree.
struct Layout {
    std::string git_dir;
    std::string common_dir;
    std::string object_dir;

    // Follows `commondir`. `git_dir` must be a real path.
    static Layout of(const std::string& git_dir);
    // The repository that git named in this process's environment, if any.
    static std::optional<Layout> from_environment();

    // The directory that holds this ref's file and, under `logs/`, its reflog.
    [[nodiscard]] const std::string& home_of_ref(std::string_view name) const;
};

bool is_per_worktree_ref(std::string_view name);

// Where a `.git` file points; nothing if it is not a gitfile. The target need not exist.
std::optional<std::string> read_gitfile(const std::string& path);

// The real paths of the object directories that `object_dir` borrows from, directly or not.
std::vector<std::string> read_alternates(const std::string& object_dir);

// The git directory of each linked worktree. Like git, it passes over an entry that is half made, or is none.
std::vector<std::string> linked_worktrees(const Layout& layout);
// Never throws: an entry that cannot be read counts as a worktree.
bool has_linked_worktrees(const Layout& layout);

} // namespace maka::git
