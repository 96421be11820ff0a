#include "cli/locks/leftovers.h"

#include "platform/base/path.h"
#include "platform/base/text.h"

#include <algorithm>
#include <array>
#include <functional>

namespace maka::cli {
namespace {

using platform::join;

constexpr std::string_view lock_suffix = ".lock";
constexpr std::string_view pid_suffix = "~pid.lock";

struct Rule {
    std::string_view glob;
    std::string_view meaning;
};

constexpr std::array lock_rules = {
    Rule{"*~pid.lock", "nothing: it names the owner of a lock that is gone"},
    Rule{"packed-refs.lock", "deleting any ref, and 'git pack-refs'"},
    Rule{"packed-refs.new", "deleting any packed ref, and 'git pack-refs'"},
    Rule{"reftable/tables.list.lock", "every change of a ref"},
    Rule{"reftable/*.lock", "compacting the ref tables"},
    Rule{"index.lock", "'git add', commits, checkouts and pushes that update the work tree"},
    Rule{"HEAD.lock", "changing HEAD, and git's updates of the branch that it names"},
    Rule{"config.lock", "changing the config"},
    Rule{"shallow.lock", "shallow fetches and pushes"},
    Rule{"gc.*.lock", "'git gc'"},
    Rule{"objects/maintenance.lock", "'git maintenance'"},
};

constexpr std::array leftover_rules = {
    Rule{"packed-refs.new",
         "an unfinished 'packed-refs'; it blocks deletes until 'git maka unlock' removes it"},
    Rule{"gc.log", "the report of a failed 'git gc'; it holds off automatic ones"},
    Rule{"objects/pack/*.keep", "keeps its pack from being repacked; remove it unless that is intended"},
    Rule{"objects/tmp_objdir-*", "the objects of an unfinished push; 'git gc' removes them in time"},
    Rule{"objects/*tmp_obj_*", "an unfinished object or ref; 'git gc' removes it in time"},
    Rule{"objects/pack/tmp_*", "an unfinished pack; 'git gc' removes it in time"},
    Rule{"objects/pack/.tmp-*", "an unfinished repack; remove it when no 'git gc' runs"},
    Rule{"lfs/tmp/tmp_lfs_*", "an unfinished LFS object; remove it when no transfer runs"},
};

template <typename Rules>
std::optional<std::string> meaning_by(const Rules& rules, std::string_view name) {
    const auto found =
        std::ranges::find_if(rules, [&](const Rule& rule) { return glob_matches(rule.glob, name); });
    return found == rules.end() ? std::nullopt : std::optional(std::string(found->meaning));
}

// Each linked worktree has its own HEAD, index and some refs, named as in the main one.
std::string_view within_worktree(std::string_view name) {
    if (take_prefix(name, "worktrees/")) {
        take_until(name, '/');
    }
    return name;
}

// Elsewhere, as among hooks or in a submodule, a `.lock` file is not one of this repository's locks.
bool may_hold_locks(std::string_view directory) {
    std::string_view rest = within_worktree(directory);
    const std::string_view top = take_until(rest, '/');
    return top.empty() || top == "worktrees" || top == "refs" || top == "logs" || top == "reftable" ||
           top == "info" ||
           (top == "objects" && (rest.empty() || rest.starts_with("info") || rest == "pack"));
}

bool may_hold_leftovers(std::string_view directory) {
    return directory == "objects" || directory == "lfs" || directory == "lfs/tmp" ||
           (directory.starts_with("objects/") && !directory.starts_with("objects/tmp_"));
}

std::optional<std::string> blocked_by(const std::string& name) {
    const std::string_view own_name = within_worktree(name);
    if (auto meaning = meaning_by(lock_rules, own_name); meaning || !name.ends_with(lock_suffix)) {
        return meaning;
    }
    return concat("changing ", quote(own_name.substr(0, own_name.size() - lock_suffix.size())));
}

// `meaning_of` returns nothing for a name that is not wanted.
std::vector<StrayFile>
collect(const std::string& top, bool (*enters)(std::string_view),
        const std::function<std::optional<std::string>(const std::string&, platform::FileKind)>& meaning_of) {
    std::vector<StrayFile> files;
    for (std::vector<std::string> prefixes{""}; !prefixes.empty();) {
        const std::string prefix = std::move(prefixes.back());
        prefixes.pop_back();
        for (const platform::DirectoryEntry& entry : platform::list_directory(join(top, prefix))) {
            const std::string name = prefix + entry.name;
            if (entry.kind == platform::FileKind::directory && enters(name)) {
                prefixes.push_back(name + "/");
            } else if (auto meaning = meaning_of(name, entry.kind); meaning) {
                if (const auto status = platform::status_of(join(top, name), platform::Symlinks::keep)) {
                    files.push_back({name, join(top, name), *status, std::move(*meaning)});
                }
            }
        }
    }
    std::ranges::sort(files, {}, &StrayFile::name);
    return files;
}

} // namespace

std::vector<StrayFile> find_locks(const git::Layout& layout) {
    return collect(layout.common_dir, may_hold_locks, [&](const std::string& name, platform::FileKind kind) {
        const bool goes_with_a_lock =
            name.ends_with(pid_suffix) &&
            platform::exists(join(layout.common_dir,
                                  concat(name.substr(0, name.size() - pid_suffix.size()), lock_suffix)));
        return kind == platform::FileKind::directory || goes_with_a_lock ? std::nullopt : blocked_by(name);
    });
}

std::vector<StrayFile> find_leftovers(const git::Layout& layout) {
    return collect(layout.common_dir, may_hold_leftovers, [](const std::string& name, platform::FileKind) {
        return meaning_by(leftover_rules, name);
    });
}

std::string pid_file_of(const StrayFile& lock) {
    return lock.path.ends_with(pid_suffix) ? lock.path
                                           : concat(lock.path.substr(0, lock.path.rfind('.')), pid_suffix);
}

} // namespace maka::cli
