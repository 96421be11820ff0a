#include "git/repo/worktrees.h"

#include "git/refs/ref_reader.h"
#include "git/repo/programs.h"
#include "platform/base/log.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#include <algorithm>

namespace maka::git {
namespace {

// Returns "HEAD" if HEAD is detached.
std::string head_branch_in(const Repository& repository, const std::string& git_dir) {
    if (repository.has_file_refs) {
        const Layout layout{git_dir, repository.layout.common_dir, repository.layout.object_dir};
        return RefReader(layout, repository.hash).branch_of_head();
    }
    return ask_for_branch_of_head(repository, git_dir).value_or("HEAD");
}

std::string branch_in_use(const Repository& repository, const std::string& git_dir) {
    if (std::string branch = head_branch_in(repository, git_dir); branch != "HEAD") {
        return branch;
    }
    for (const char* file : {"rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"}) {
        if (const auto content = platform::read_file(platform::join(git_dir, file))) {
            return concat(content->starts_with("refs/") ? "" : "refs/heads/", trim(*content));
        }
    }
    return {};
}

} // namespace

const Worktree* Worktrees::using_ref(std::string_view name) const {
    const auto found = std::ranges::find(known, name, &Worktree::branch);
    return found == known.end() || name.empty() ? nullptr : &*found;
}

Worktrees read_worktrees(const Repository& repository) {
    Worktrees worktrees;
    const auto attempt = [&](const std::function<void()>& read) {
        try {
            read();
        } catch (const Error& error) {
            log::debug("worktree", {{"cause", error.what()}});
            worktrees.has_unknown = true;
        }
    };
    std::vector<std::string> git_dirs;
    attempt([&] { git_dirs = linked_worktrees(repository.layout); });
    if (!repository.is_bare()) {
        git_dirs.push_back(repository.layout.common_dir);
    }
    for (const std::string& git_dir : git_dirs) {
        attempt([&] {
            if (platform::exists(platform::join(git_dir, "HEAD"))) {
                worktrees.known.push_back({git_dir, branch_in_use(repository, git_dir)});
            }
        });
    }
    return worktrees;
}

SymbolicRefs::SymbolicRefs(const Repository& repository) {
    if (repository.has_file_refs) {
        files_.emplace(repository.layout, repository.hash);
        return;
    }
    const auto listing = git_command(repository, {"for-each-ref", "--format=%(refname) %(symref)"});
    for_each_output_line(listing, [&](std::string_view line) {
        if (const std::string_view name = take_until(line, ' '); !line.empty()) {
            listed_targets_.emplace(name, line);
        }
    });
}

std::string SymbolicRefs::final_name(const std::string& name) const {
    if (files_) {
        return files_->final_name(name);
    }
    const auto found = listed_targets_.find(name);
    return found == listed_targets_.end() ? name : found->second;
}

} // namespace maka::git
