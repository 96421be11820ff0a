#include "helper/clone_lock.h"

#include "git/repo/settings.h"
#include "helper/calling_git.h"
#include "platform/base/log.h"

namespace maka::helper {
namespace {

using platform::PathLock;
using platform::ProcessInfo;

std::uint64_t tag_of(const ProcessInfo& process) {
    constexpr unsigned bits_of_id = 22;
    constexpr std::uint64_t mask = (std::uint64_t{1} << 62U) - 1;
    return (process.start_stamp << bits_of_id | static_cast<std::uint64_t>(process.id)) & mask;
}

bool runs_inside_holder(const PathLock& lock, std::optional<ProcessInfo> process) {
    while (process && !lock.holder_shows_tag(tag_of(*process))) {
        process = platform::process_info(process->parent);
    }
    return process.has_value();
}

} // namespace

CloneLock::CloneLock(const git::Repository& local) : is_contested_(git::has_linked_worktrees(local.layout)) {
    const std::optional<ProcessInfo>& git = calling_git();
    if (arguments_of_git("ls-remote")) {
        is_contested_ = false;
        return;
    }
    is_for_fetch_ = arguments_of_git("fetch").has_value();
    PathLock& lock = lock_.emplace(local.layout.common_dir);
    PathLock::Attempt attempt = lock.try_take();
    if (attempt == PathLock::Attempt::busy) {
        is_contested_ = true;
        if (runs_inside_holder(lock, git)) {
            log::debug("turn", {{"result", "nested"}});
        } else if (lock.take_within(setting::turn_timeout.read(local.config))) {
            attempt = PathLock::Attempt::taken;
        } else {
            log::debug("turn", {{"result", "timed-out"}});
        }
    }
    // Even after a timeout, when the lock may still fall to this process.
    if (git && attempt != PathLock::Attempt::unsupported) {
        lock.show_tag(tag_of(*git));
    }
}

} // namespace maka::helper
