#include "git/base/layout.h"

#include "git/base/quoting.h"
#include "platform/base/error.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/system.h"
#include "platform/base/text.h"

#include <algorithm>

namespace maka::git {
namespace {

using platform::join;

std::string_view without_line_end(std::string_view text) {
    return text.substr(0, text.find_last_not_of("\r\n") + 1);
}

std::string resolved(const std::string& path) {
    return platform::real_path_of(path).value_or(path);
}

void add_alternates(const std::string& object_dir, int depth, std::vector<std::string>& found) {
    constexpr int deepest_that_git_follows = 5;
    if (depth > deepest_that_git_follows) {
        return;
    }
    const std::string list = platform::read_file(join(object_dir, "info/alternates")).value_or("");
    for (const std::string_view line : split(list, '\n')) {
        if (line.empty() || line.starts_with('#')) {
            continue;
        }
        // Git, too, goes on without an alternate that is gone.
        const auto path =
            platform::real_path_of(join(object_dir, c_unquote(line).value_or(std::string(line))));
        if (path && std::ranges::find(found, *path) == found.end()) {
            found.push_back(*path);
            add_alternates(*path, depth + 1, found);
        }
    }
}

} // namespace

Layout Layout::of(const std::string& git_dir) {
    std::string common_dir = git_dir;
    if (const auto pointer = platform::read_file(join(git_dir, "commondir"))) {
        common_dir = resolved(join(git_dir, without_line_end(*pointer)));
    }
    return {git_dir, common_dir, join(common_dir, "objects")};
}

std::optional<Layout> Layout::from_environment() {
    const auto named = platform::environment_variable("GIT_DIR");
    auto git_dir = named ? platform::real_path_of(*named) : std::nullopt;
    if (!git_dir) {
        return std::nullopt;
    }
    if (!platform::is_directory(*git_dir)) {
        git_dir = resolved(read_gitfile(*git_dir).value_or(*git_dir));
    }
    Layout layout = of(*git_dir);
    if (const auto common_dir = platform::environment_variable("GIT_COMMON_DIR")) {
        layout.common_dir = resolved(*common_dir);
        layout.object_dir = join(layout.common_dir, "objects");
    }
    if (const auto object_dir = platform::environment_variable("GIT_OBJECT_DIRECTORY")) {
        layout.object_dir = resolved(*object_dir);
    }
    return layout;
}

const std::string& Layout::home_of_ref(std::string_view name) const {
    return is_per_worktree_ref(name) ? git_dir : common_dir;
}

bool is_per_worktree_ref(std::string_view name) {
    return !name.starts_with("refs/") || name.starts_with("refs/worktree/") ||
           name.starts_with("refs/bisect/") || name.starts_with("refs/rewritten/");
}

std::optional<std::string> read_gitfile(const std::string& path) {
    constexpr std::uint64_t largest_that_git_reads = 1U << 20U;
    const auto file = platform::File::open(path);
    if (!file || file->status().kind != platform::FileKind::file ||
        file->status().size > largest_that_git_reads) {
        return std::nullopt;
    }
    const std::string content = file->read_rest();
    std::string_view target = without_line_end(content);
    if (!take_prefix(target, "gitdir: ") || target.empty()) {
        return std::nullopt;
    }
    return join(platform::parent_of(path), target);
}

std::vector<std::string> read_alternates(const std::string& object_dir) {
    std::vector<std::string> found;
    add_alternates(object_dir, 0, found);
    return found;
}

std::vector<std::string> linked_worktrees(const Layout& layout) {
    const std::string parent = join(layout.common_dir, "worktrees");
    std::vector<std::string> git_dirs;
    for (const auto& entry : platform::list_directory(parent)) {
        std::string git_dir = join(parent, entry.name);
        platform::FileStatus pointer;
        const std::error_code error = platform::get_status(join(git_dir, "gitdir"), pointer);
        const bool is_none = platform::is_absent(error) || error == std::errc::too_many_symbolic_link_levels;
        if (error ? !is_none : pointer.size > 0) {
            git_dirs.push_back(std::move(git_dir));
        }
    }
    return git_dirs;
}

bool has_linked_worktrees(const Layout& layout) {
    try {
        return !linked_worktrees(layout).empty();
    } catch (const Error&) {
        return true;
    }
}

} // namespace maka::git
