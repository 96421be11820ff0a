// How long to wait for someone else's lock: five waits that grow and take under a second, and more only while
// the user's or git's own timeout for that lock has not run out.
//
// That limit is for one holder. A lock that changes hands is busy, not stuck, so the waits start again.
#pragma once

#include "admission/reason.h"
#include "git/base/config.h"
#include "git/base/layout.h"
#include "git/repo/programs.h"
#include "platform/base/filesystem.h"
#include "platform/base/system.h"
#include "platform/fs/path_lock.h"

#include <map>
#include <optional>

namespace maka::admission {

class Backoff {
public:
    // `clock` must outlive this.
    Backoff(platform::Clock& clock, platform::Duration user_timeout)
        : clock_(&clock), user_timeout_(user_timeout) {}

    // Sleeps, or returns false if it is time to give up. `path` is the lock that was just found, and `config`
    // that of its repository.
    bool wait(Reason lock, const std::string& path, const git::Config& config);

    // The lock that all writers to a reftable repository share, once it has been seen to change hands. Under
    // load it is hardly ever free, so a push has to queue for it in git.
    [[nodiscard]] const std::optional<std::string>& busy_reftable_lock() const { return busy_reftable_lock_; }
    // Config that makes git's own programs wait for a lock as long as `wait` would.
    [[nodiscard]] git::Settings settings_for_git(const git::Config& config) const;
    [[nodiscard]] platform::Duration user_timeout() const { return user_timeout_; }

private:
    bool has_changed_hands(const std::string& path);

    platform::Clock* clock_;
    platform::Duration user_timeout_;
    std::optional<platform::Duration> start_;
    // Both of these start again when a lock changes hands.
    platform::Duration held_since_ = {};
    std::size_t waits_ = 0;
    std::map<std::string, platform::FileStatus> last_seen_;
    std::optional<std::string> busy_reftable_lock_;
};

// While the result lives, others take the repository's reftable lock to have a live holder, however slow.
platform::PathLock announce_reftable_writer(const git::Layout& layout);

} // namespace maka::admission
