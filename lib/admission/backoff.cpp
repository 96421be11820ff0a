#include "admission/backoff.h"

#include <algorithm>
#include <array>
#include <utility>

namespace maka::admission {
namespace {

using platform::Duration;
using std::chrono::milliseconds;
using namespace std::chrono_literals;

// On a busy machine even a live holder may not run for half a second.
constexpr std::array first_waits = {10ms, 25ms, 70ms, 220ms, 400ms};
constexpr Duration later_wait = 40ms;
constexpr Duration longest_contest = 30s;

Duration timeout_of_git(Reason lock, const git::Config& config) {
    if (lock == Reason::index_locked) {
        return {};
    }
    const std::int64_t timeout = lock == Reason::packed_refs_locked
                                     ? config.integer("core.packedRefsTimeout").value_or(1000)
                                     : config.integer("core.filesRefLockTimeout").value_or(100);
    const bool forever =
        timeout < 0 || timeout > std::chrono::duration_cast<milliseconds>(Duration::max()).count();
    return forever ? Duration::max() : milliseconds(timeout);
}

} // namespace

bool Backoff::has_changed_hands(const std::string& path) {
    platform::FileStatus status;
    if (platform::is_absent(platform::get_status(path, status, platform::Symlinks::keep))) {
        return true;
    }
    return std::exchange(last_seen_.try_emplace(path, status).first->second, status) != status;
}

bool Backoff::wait(Reason lock, const std::string& path, const git::Config& config) {
    const Duration now = clock_->now();
    const bool is_busy = has_changed_hands(path);
    if (!start_ || (is_busy && now - *start_ < longest_contest)) {
        start_ = start_.value_or(now);
        held_since_ = now;
        waits_ = 0;
    }
    const bool is_early = waits_ < first_waits.size();
    if (!is_early && now - held_since_ >= std::max(user_timeout_, timeout_of_git(lock, config))) {
        return false;
    }
    const Duration least = is_early ? first_waits.at(waits_++) : later_wait;
    const auto jitter = platform::random_number() % static_cast<std::uint64_t>(least.count() / 5);
    clock_->sleep(least + Duration(jitter));
    return true;
}

} // namespace maka::admission
