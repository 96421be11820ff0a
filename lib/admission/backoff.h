// How long to wait for someone else's lock: five waits that grow and take under a second, and more only while
// the user's or git's own timeout for that lock has not run out.
//
// That limit is for one holder. A lock that changes hands is busy, not stuck, so the waits start again.
#pragma once

#include "admission/reason.h"
#include "git/config.h"
#include "platform/filesystem.h"
#include "platform/system.h"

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

private:
    bool has_changed_hands(const std::string& path);

    platform::Clock* clock_;
    platform::Duration user_timeout_;
    std::optional<platform::Duration> start_;
    // Both since a lock last changed hands.
    platform::Duration held_since_ = {};
    std::size_t waits_ = 0;
    std::map<std::string, platform::FileStatus> last_seen_;
};

} // namespace maka::admission
