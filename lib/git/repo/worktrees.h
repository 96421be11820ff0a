// Which branches a repository's work trees are using, whatever its ref storage.
#pragma once

#include "git/refs/ref_reader.h"
#include "git/repo/repository.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace maka::git {

struct Worktree {
    std::string git_dir;
    // The branch that is checked out, being rebased or being bisected; empty if there is none.
    std::string branch;
};

struct Worktrees {
    // The main work tree, unless the repository is bare, and each linked one.
    std::vector<Worktree> known;
    // Some work tree could not be read, and so may be using any branch.
    bool has_unknown = false;

    // Returns null if no work tree is known to use that ref.
    [[nodiscard]] const Worktree* using_ref(std::string_view name) const;
};

// A work tree whose HEAD is missing or malformed, as while `git worktree add` runs, uses no branch.
Worktrees read_worktrees(const Repository& repository);

// Follows symbolic refs, however the repository stores them.
class SymbolicRefs {
public:
    explicit SymbolicRefs(const Repository& repository);

    // The name at the end of any symbolic refs, which need not exist.
    [[nodiscard]] std::string final_name(const std::string& name) const;

private:
    std::optional<RefReader> files_;
    std::map<std::string, std::string> listed_targets_;
};

} // namespace maka::git
