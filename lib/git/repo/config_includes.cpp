#include "git/repo/config_includes.h"

#include "git/refs/ref_reader.h"
#include "git/repo/config_syntax.h"
#include "platform/base/file.h"
#include "platform/base/filesystem.h"
#include "platform/base/path.h"
#include "platform/base/system.h"
#include "platform/base/text.h"

#include <algorithm>
#include <utility>

namespace maka::git {
namespace {

using platform::join;
using Entries = std::vector<ConfigEntry>;

constexpr std::string_view by_url = "hasconfig:remote.*.url:";

// Returns nothing where git must be asked instead.
std::optional<Entries> parse_file(Scope scope, const std::string& path) {
    platform::FileStatus status;
    std::error_code error = platform::get_status(path, status);
    if (platform::is_absent(error) || path == "/dev/null") {
        return Entries();
    }
    if (error || status.kind != platform::FileKind::file) {
        return std::nullopt;
    }
    const auto file = platform::File::try_open(path, platform::File::Mode::read, error);
    return file ? parse_config(file->read_rest(), scope) : std::nullopt;
}

std::optional<std::string> included_path(const ConfigEntry& entry, const std::string& origin) {
    const std::string path = entry.value.value_or("");
    const std::string home = platform::environment_variable("HOME").value_or("");
    if (path.starts_with("~/") && !home.empty()) {
        return home + path.substr(1);
    }
    const bool is_unusual = path.empty() || path.starts_with('~') || has_path_keyword(path);
    return is_unusual ? std::nullopt : std::optional(join(platform::parent_of(origin), path));
}

std::optional<std::string> expand_directory_pattern(std::string_view pattern, const std::string& origin) {
    if (pattern.starts_with("~/") || pattern.starts_with("./")) {
        const bool is_home = pattern.starts_with('~');
        std::string real;
        if (platform::get_real_path(is_home ? platform::environment_variable("HOME").value_or("") : origin,
                                    real)) {
            return std::nullopt;
        }
        const std::string_view start = is_home ? std::string_view(real) : platform::parent_of(real);
        const bool is_plain = start.size() > 1 && start.find_first_of("*?") == std::string_view::npos;
        return is_plain ? std::optional(concat(start, pattern.substr(1))) : std::nullopt;
    }
    if (pattern.empty() || pattern.starts_with('~') || pattern.starts_with('%')) {
        return std::nullopt;
    }
    return concat(platform::is_absolute(pattern) ? "" : "**/", pattern);
}

std::optional<std::string> condition_of(std::string_view key, const std::string& origin) {
    if (!take_prefix(key, "includeif.")) {
        return "";
    }
    std::string_view pattern = key.substr(0, key.rfind('.'));
    if (pattern.starts_with(by_url)) {
        return std::string(pattern);
    }
    const std::string_view kind = take_until(pattern, ':');
    const auto expanded = kind == "gitdir" || kind == "gitdir/i" ? expand_directory_pattern(pattern, origin)
                          : kind == "onbranch"                   ? std::optional(std::string(pattern))
                                                                 : std::nullopt;
    return expanded ? std::optional(concat(kind, ":", *expanded, expanded->ends_with('/') ? "**" : ""))
                    : std::nullopt;
}

// Git's rules for paths: `*` and `?` stop at a slash, and `**` between slashes does not. No classes or
// escapes. NOLINTNEXTLINE(misc-no-recursion): each call takes a star off the pattern.
bool path_matches(std::string_view pattern, std::string_view text, bool follows_slash = true) {
    for (; !pattern.empty() && pattern.front() != '*'; pattern.remove_prefix(1), text.remove_prefix(1)) {
        if (text.empty() ||
            (pattern.front() == '?' ? text.front() == '/' : pattern.front() != text.front())) {
            return false;
        }
        follows_slash = pattern.front() == '/';
    }
    if (pattern.empty()) {
        return text.empty();
    }
    const std::size_t stars = std::min(pattern.find_first_not_of('*'), pattern.size());
    pattern.remove_prefix(stars);
    const bool spans_slashes = stars > 1 && follows_slash && (pattern.empty() || pattern.front() == '/');
    if (spans_slashes && (pattern.empty() || path_matches(pattern.substr(1), text))) {
        return true;
    }
    for (; !path_matches(pattern, text, false); text.remove_prefix(1)) {
        if (text.empty() || (text.front() == '/' && !spans_slashes)) {
            return false;
        }
    }
    return true;
}

// Returns an empty name if HEAD is on no branch, and nothing if HEAD's file alone cannot tell.
std::optional<std::string> branch_in(const std::string& git_dir) {
    const std::string head = read_ref_file(join(git_dir, "HEAD")).value_or("");
    std::string_view branch = trim(head);
    if (!branch.starts_with("ref:")) {
        return branch.empty() ? std::nullopt : std::optional<std::string>("");
    }
    // With reftables, the file holds a name that is not valid.
    if (!parse_ref_file(head, HashAlgorithm::sha1) || !take_prefix(branch, "ref: refs/heads/")) {
        return std::nullopt;
    }
    const std::string path = concat(Layout::of(git_dir).common_dir, "/refs/heads/", branch);
    return read_ref_file(path).value_or("").starts_with("ref:") ? std::nullopt
                                                                : std::optional(std::string(branch));
}

bool is_remote_url(const ConfigEntry& entry) {
    return glob_matches("remote.*.url", entry.key);
}

class Follower {
public:
    explicit Follower(const std::vector<std::string>& git_dirs) : git_dirs_(git_dirs) {}

    std::optional<Entries> run(const std::vector<const ConfigFile*>& files) {
        const auto add_all = [&] {
            return std::ranges::all_of(files, [&](const ConfigFile* file) { return add(*file, false); });
        };
        // As in git, a first pass takes any condition on URLs to hold, and gathers the URLs.
        if (!add_all() || (asks_for_urls_ && has_conditional_url_)) {
            return std::nullopt;
        }
        if (asks_for_urls_) {
            urls_.emplace();
            for (const ConfigEntry& entry : std::exchange(entries_, {})) {
                if (is_remote_url(entry)) {
                    urls_->push_back(entry.value.value_or(""));
                }
            }
            if (!add_all()) {
                return std::nullopt;
            }
        }
        return std::move(entries_);
    }

private:
    // NOLINTNEXTLINE(misc-no-recursion): `ConfigFile::read` bounds the depth.
    bool add(const ConfigFile& file, bool is_conditional) {
        auto next = file.included.begin();
        for (const ConfigEntry& entry : file.entries) {
            entries_.push_back(entry);
            has_conditional_url_ = has_conditional_url_ || (is_conditional && is_remote_url(entry));
            if (!names_included_file(entry)) {
                continue;
            }
            const ConfigFile& included = *next++;
            const std::optional<bool> applies =
                included.condition ? holds(*included.condition) : std::nullopt;
            if (!applies || (*applies && !add(included, is_conditional || included.condition != ""))) {
                return false;
            }
        }
        return file.is_understood;
    }

    std::optional<bool> holds(std::string_view pattern) {
        const auto matches = [&](std::string_view text) { return path_matches(pattern, text); };
        if (pattern.empty()) {
            return true;
        }
        if (pattern.find_first_of("[\\") != std::string_view::npos) {
            return std::nullopt;
        }
        if (take_prefix(pattern, by_url)) {
            asks_for_urls_ = true;
            return !urls_ || std::ranges::any_of(*urls_, matches);
        }
        if (git_dirs_.empty()) {
            return false;
        }
        const std::string_view kind = take_until(pattern, ':');
        if (kind == "onbranch") {
            const auto branch = branch_in(git_dirs_.front());
            return branch ? std::optional(!branch->empty() && matches(*branch)) : std::nullopt;
        }
        return std::ranges::any_of(git_dirs_, [&](const std::string& path) {
            return kind == "gitdir" ? matches(path) : path_matches(to_lower(pattern), to_lower(path));
        });
    }

    const std::vector<std::string>& git_dirs_;
    Entries entries_;
    std::optional<std::vector<std::string>> urls_;
    bool asks_for_urls_ = false;
    bool has_conditional_url_ = false;
};

} // namespace

bool names_included_file(const ConfigEntry& entry) {
    return entry.key == "include.path" ||
           (entry.key.starts_with("includeif.") && entry.key.ends_with(".path"));
}

// NOLINTNEXTLINE(misc-no-recursion): `deepest` bounds it.
ConfigFile ConfigFile::read(Scope scope, const std::string& path, int depth) {
    constexpr int deepest = 3;
    auto entries = depth <= deepest ? parse_file(scope, path) : std::nullopt;
    if (!entries) {
        return {false};
    }
    ConfigFile file{true, std::move(*entries)};
    for (ConfigEntry& entry : file.entries) {
        entry.is_included = scope == Scope::local && depth > 0;
        if (names_included_file(entry)) {
            const auto next = included_path(entry, path);
            file.included.push_back(next ? read(scope, *next, depth + 1) : ConfigFile{false});
            file.included.back().condition = condition_of(entry.key, path);
        }
    }
    return file;
}

std::optional<Entries> follow_includes(const std::vector<const ConfigFile*>& files,
                                       const std::vector<std::string>& git_dirs) {
    return Follower(git_dirs).run(files);
}

} // namespace maka::git
