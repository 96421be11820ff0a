#include "admission/backoff.h"

#include <algorithm>

namespace maka::admission {
namespace {

using platform::Duration;
using std::chrono::milliseconds;

constexpr int doubling_waits = 5;
constexpr Duration first_wait = milliseconds(10);
constexpr Duration later_wait = milliseconds(40);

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

bool Backoff::wait(Reason lock, const git::Config& config) {
    const Duration now = clock_->now();
    start_ = start_.value_or(now);
    const bool doubling = waits_ < doubling_waits;
    if (!doubling && now - *start_ >= std::max(user_timeout_, timeout_of_git(lock, config))) {
        return false;
    }
    const Duration least = doubling ? first_wait * (1 << waits_++) : later_wait;
    const auto jitter = platform::random_number() % static_cast<std::uint64_t>(least.count() / 2);
    clock_->sleep(least + Duration(jitter));
    return true;
}

} // namespace maka::admission
