#include "cli/locks/lock_owners.h"

#include "admission/address.h"
#include "admission/repository_probe.h"
#include "cli/common/output.h"
#include "platform/base/error.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/process/process_table.h"

#include <algorithm>

namespace maka::cli {
namespace {

using platform::file_name_of;
using platform::join;

struct Process {
    int id;
    std::vector<std::string> arguments;
    std::optional<platform::ProcessFiles> files;

    [[nodiscard]] std::string program() const {
        std::string_view title = file_name_of(arguments.front());
        return std::string(take_until(title, ' '));
    }
    [[nodiscard]] bool is_git() const { return program() == "git" || program().starts_with("git-"); }
    [[nodiscard]] bool is_helper() const { return program() == "git-remote-maka" && arguments.size() == 3; }
};

// Leaves out this process, and the `git maka` that started it.
std::vector<Process> other_processes() {
    std::vector<Process> processes;
    for (const int id : platform::all_processes()) {
        // The arguments are read last, so that a process which ends meanwhile is not taken for a hidden one.
        auto files = platform::process_files(id);
        auto arguments = platform::process_arguments(id);
        const bool is_ours = id == platform::current_process() ||
                             (id == platform::parent_process() && std::ranges::count(arguments, "maka") > 0);
        if (!is_ours && !arguments.empty()) {
            processes.push_back({id, std::move(arguments), std::move(files)});
        }
    }
    return processes;
}

bool leads_to(const std::string& path, const git::Layout& layout) {
    std::error_code error;
    const auto probe = admission::find_repository(path, error);
    return probe && (platform::is_within(probe->path, layout.common_dir) ||
                     probe->layout.common_dir == layout.common_dir);
}

// "app" for "team/app", "app.git" and "app/.git".
std::string_view short_name(std::string_view path) {
    path = platform::without_trailing_slashes(path);
    path.remove_suffix(path.ends_with(".git") ? 4 : 0);
    return file_name_of(platform::without_trailing_slashes(path));
}

// The helper's aliases and home directory may differ from ours, so a matching name is enough.
bool url_may_lead_to(const std::string& url, const std::string& directory, const git::Layout& layout,
                     const git::Config& config) {
    const bool depends_on_user =
        url.starts_with('~') || (url.starts_with("maka://") && !url.starts_with("maka:///"));
    if (depends_on_user && short_name(url) == short_name(layout.common_dir)) {
        return true;
    }
    try {
        const admission::Address address = admission::parse_address(url, config);
        return !address.has_credential && leads_to(join(directory, address.path), layout);
    } catch (const Error&) {
        return false;
    }
}

bool works_on(const Process& process, const git::Layout& layout, const git::Config& config) {
    if (!process.is_git() || !process.files) {
        return false;
    }
    const auto& [directory, environment, open_files] = *process.files;
    std::vector<std::string_view> places = {"."};
    if (const auto git_dir = environment.find("GIT_DIR"); git_dir != environment.end()) {
        places.emplace_back(git_dir->second);
    }
    for (std::string_view argument : process.arguments) {
        take_prefix(argument, "--git-dir=");
        places.push_back(argument);
    }
    for (const std::string_view place : places) {
        if (leads_to(join(directory, place), layout)) {
            return true;
        }
    }
    return process.is_helper() && url_may_lead_to(process.arguments.back(), directory, layout, config);
}

std::optional<std::int64_t> noted_owner(const StrayFile& lock) {
    std::error_code error;
    const auto file =
        platform::File::try_open(pid_file_of(lock), platform::File::Mode::read_unless_symlink, error);
    const std::string content =
        file && file->status().kind == platform::FileKind::file ? file->read_rest() : "";
    std::string_view number = trim(content);
    return take_prefix(number, "pid ") ? parse_integer(number) : std::nullopt;
}

} // namespace

std::string Lock::describe_owners() const {
    std::string text;
    for (const Suspect& suspect : suspects) {
        text += concat(text.empty() ? "" : "; ", "process ", suspect.id, " (", suspect.program, ") ",
                       suspect.evidence);
    }
    return text.empty() ? "no live process on this machine seems to own it" : text;
}

std::vector<Lock> examine_locks(const git::Layout& layout, const git::Config& config) {
    // The locks come first: whoever owns one of them has started by the time the processes are listed.
    std::vector<Lock> locks;
    std::vector<std::optional<std::int64_t>> noted_owners;
    for (StrayFile& file : find_locks(layout)) {
        noted_owners.push_back(noted_owner(file));
        locks.push_back({std::move(file)});
    }
    for (const Process& process : locks.empty() ? std::vector<Process>() : other_processes()) {
        const bool is_at_work = works_on(process, layout, config);
        for (std::size_t index = 0; index < locks.size(); ++index) {
            const platform::FileStatus& status = locks[index].file.status;
            const auto suspect = [&](const char* evidence) {
                locks[index].suspects.push_back({process.id, process.program(), evidence});
            };
            if (noted_owners[index] == process.id) {
                suspect("is named in its pid file");
            } else if (process.files && std::ranges::count(process.files->open_files, status.identity) > 0) {
                suspect("has it open");
            } else if (is_at_work) {
                suspect("is working on this repository");
            } else if (!process.files && process.is_git() &&
                       platform::process_user(process.id) == status.owner) {
                suspect("belongs to the lock's user and cannot be examined");
            }
        }
    }
    return locks;
}

void print_lock(const Lock& lock) {
    const bool is_stale = lock.suspects.empty();
    print_line(is_stale ? Tone::bad : Tone::warning, is_stale ? "stale" : "in use?", lock.file.name);
    print_detail("blocks " + lock.file.meaning);
    print_detail(lock.describe_owners());
}

} // namespace maka::cli
