#include "git/repo/repository.h"

#include "git/refs/ref_reader.h"
#include "git/repo/known_variables.h"
#include "platform/base/error.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#include <algorithm>

namespace maka::git {

Repository::Repository(Layout its_layout, Config its_config, Side its_side)
    : layout(std::move(its_layout)), config(std::move(its_config)), side(its_side),
      alternates(read_alternates(layout.object_dir)) {
    platform::FileStatus status;
    check(platform::get_status(layout.common_dir, status), "look at", layout.common_dir);
    identity = status.identity;

    for (const ConfigEntry& entry : config.entries()) {
        if (entry.scope == Scope::local && entry.key == "extensions.refstorage") {
            has_file_refs = entry.value == "files";
        } else if (entry.scope == Scope::local && entry.key == "extensions.objectformat") {
            const auto named = hash_named(entry.value.value_or(""));
            if (!named) {
                throw Error(Fault::unknown_format, concat(quote(layout.git_dir), " uses the unknown hash ",
                                                          quote(entry.value.value_or(""))));
            }
            hash = *named;
        }
    }
    // Such a variable may have moved the refs. Programs on the remote's side do not inherit it.
    has_file_refs = has_file_refs && (side == Side::remote || !first_unknown_variable());
}

bool Repository::is_bare() const {
    // Git's guess when nothing is set: a repository is bare unless its directory is called `.git`.
    return config.boolean("core.bare").value_or(platform::file_name_of(layout.common_dir) != ".git");
}

bool Repository::is_partial() const {
    const auto names_promisor = [](const ConfigEntry& entry) {
        return entry.key == "extensions.partialclone" ||
               (entry.key.starts_with("remote.") &&
                (entry.key.ends_with(".promisor") || entry.key.ends_with(".partialclonefilter")));
    };
    return std::ranges::any_of(config.entries(), names_promisor);
}

bool Repository::is_incomplete() const {
    return is_partial() || platform::exists(platform::join(layout.common_dir, "shallow"));
}

std::vector<ObjectId> Repository::shallow_boundary() const {
    return ids_between('\n', platform::read_file(platform::join(layout.common_dir, "shallow")).value_or(""),
                       hash);
}

bool Repository::has_no_refs() const {
    if (config.text("extensions.refStorage") != "reftable") {
        return !RefReader(layout, hash).has_about(1);
    }
    const auto tables = platform::status_of(platform::join(layout.common_dir, "reftable/tables.list"));
    return !tables || tables->size == 0;
}

std::vector<std::string> Repository::object_directories() const {
    std::vector<std::string> directories{layout.object_dir};
    directories.insert(directories.end(), alternates.begin(), alternates.end());
    return directories;
}

} // namespace maka::git
