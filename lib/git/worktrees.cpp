#include "git/worktrees.h"

#include "git/programs.h"
#include "git/ref_reader.h"
#include "platform/path.h"
#include "platform/text.h"

namespace maka::git {
namespace {

std::string final_name_in(const Repository& repository, const std::string& git_dir, const std::string& name) {
    if (repository.has_file_refs) {
        const Layout layout{git_dir, repository.layout.common_dir, repository.layout.object_dir};
        return RefReader(layout, repository.hash).final_name(name);
    }
    platform::Command command = git_command(repository, {"symbolic-ref", "--quiet", name});
    command.environment["GIT_DIR"] = git_dir;
    const auto [exit, output] = capture(command);
    if (exit.code == 1) {
        return name;
    }
    expect_success(command, exit);
    return std::string(trim(output));
}

std::string branch_in_use(const Repository& repository, const std::string& git_dir) {
    if (std::string branch = final_name_in(repository, git_dir, "HEAD"); branch != "HEAD") {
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

std::vector<Worktree> read_worktrees(const Repository& repository) {
    std::vector<std::string> git_dirs = linked_worktrees(repository.layout);
    if (!repository.is_bare()) {
        git_dirs.push_back(repository.layout.common_dir);
    }
    std::vector<Worktree> worktrees;
    for (const std::string& git_dir : git_dirs) {
        if (platform::exists(platform::join(git_dir, "HEAD"))) {
            worktrees.push_back({git_dir, branch_in_use(repository, git_dir)});
        }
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
