// How long to wait for someone else's lock: five waits of at least 10, 20, 40, 80 and 160 ms, and more only
// while the user's or git's own timeout for that lock has not run out.
#pragma once

#include "admission/reason.h"
#include "git/config.h"
#include "platform/system.h"

#include <optional>

namespace maka::admission {

class Backoff {
public:
    // `clock` must outlive this.
    Backoff(platform::Clock& clock, platform::Duration user_timeout)
        : clock_(&clock), user_timeout_(user_timeout) {}

    // Sleeps, or returns false if it is time to give up. `config` is that of the repository with the lock.
    bool wait(Reason lock, const git::Config& config);

private:
    platform::Clock* clock_;
    platform::Duration user_timeout_;
    std::optional<platform::Duration> start_;
    int waits_ = 0;
};

} // namespace maka::admission
