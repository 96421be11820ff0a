#include "cli/common/output.h"
#include "cli/common/subcommands.h"
#include "cli/common/workspace.h"
#include "cli/locks/lock_owners.h"
#include "platform/base/error.h"
#include "platform/base/log.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#include <algorithm>

namespace maka::cli {
namespace {

constexpr const char* unlock_synopsis = R"(usage: git maka unlock <repo> [--remove <lock> [--force]]

Lists the lock files of a repository (a path, URL or remote), what each one blocks, and
whether a live process may own it. It sees only the processes of this machine or container.)";

void list(const std::vector<Lock>& locks, const git::Layout& layout) {
    std::ranges::for_each(locks, print_lock);
    print_line(locks.empty()
                   ? concat("no lock files in ", quote(layout.common_dir))
                   : concat("hint: unless another machine or container may own it, remove one with: "
                            "git maka unlock ",
                            shell_quote(layout.common_dir), " --remove <lock>"));
}

// `name` is the lock's name in the list, or any path to it.
const Lock* find_lock(const std::vector<Lock>& locks, const std::string& name) {
    auto found = std::ranges::find_if(locks, [&](const Lock& lock) { return lock.file.name == name; });
    if (std::string directory;
        found == locks.end() && !platform::get_real_path(std::string(platform::parent_of(name)), directory)) {
        const std::string path = platform::join(directory, platform::file_name_of(name));
        found = std::ranges::find_if(locks, [&](const Lock& lock) { return lock.file.path == path; });
    }
    return found == locks.end() ? nullptr : &*found;
}

enum class IfInUse { refuse, remove };

int remove(const Lock& lock, IfInUse if_in_use) {
    const StrayFile& file = lock.file;
    if (!lock.suspects.empty() && if_in_use == IfInUse::refuse) {
        log::failure(
            "lock-in-use", concat(quote(file.name), " may be live: ", lock.describe_owners()),
            "wait for that process or end it; --force removes the lock anyway, which can lose an update");
        return exit_failure;
    }
    if (platform::status_of(file.path, platform::Symlinks::keep) != file.status) {
        log::failure("lock-in-use", concat(quote(file.name), " has just been released or taken again"),
                     "list the locks again");
        return exit_failure;
    }
    // The pid file goes first: once the lock is free, a new one would be someone else's.
    if (const std::string pid_file = pid_file_of(file);
        file.name.ends_with(".lock") && pid_file != file.path) {
        const std::error_code error = platform::remove_file(pid_file);
        const bool is_none = platform::is_absent(error) || error == std::errc::filename_too_long;
        check(is_none ? std::error_code() : error, "remove", pid_file);
    }
    check(platform::remove_file(file.path), "remove", file.path);
    print_line(Tone::good, "removed", file.path);
    return 0;
}

} // namespace

int unlock(const Arguments& arguments) {
    CommandLine line{unlock_synopsis};
    line.options.add_options()("remove", boost::program_options::value<std::string>()->value_name("<lock>"),
                               "remove this lock, named as in the list or by its path");
    line.options.add_options()("force", "remove it even if a live process may own it");
    const auto values = line.parse(arguments);
    if (!values) {
        return 0;
    }
    if (line.operands.size() != 1) {
        throw UsageError("expected one repository");
    }
    if (values->count("force") > values->count("remove")) {
        throw UsageError("--force needs --remove <lock>");
    }
    const Workspace workspace;
    const auto found = workspace.find_repository(line.operands.front());
    if (const auto* refusal = std::get_if<admission::Refusal>(&found)) {
        report(*refusal);
        return exit_failure;
    }
    const auto& layout = std::get<git::Layout>(found);
    const std::vector<Lock> locks = examine_locks(layout, workspace.config());
    if (values->count("remove") == 0) {
        list(locks, layout);
        return 0;
    }
    const auto& name = (*values)["remove"].as<std::string>();
    const Lock* lock = find_lock(locks, name);
    if (lock == nullptr) {
        log::failure("not-a-lock", concat(quote(name), " is not a lock file of ", quote(layout.common_dir)),
                     "leave out --remove to list them");
        return exit_failure;
    }
    return remove(*lock, values->count("force") > 0 ? IfInUse::remove : IfInUse::refuse);
}

} // namespace maka::cli
