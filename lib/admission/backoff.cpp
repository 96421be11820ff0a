#include "admission/backoff.h"

#include "platform/base/path.h"

#include <algorithm>
#include <array>
#include <limits>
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

struct GitTimeout {
    const char* key;
    std::int64_t default_ms;
    // Whether pushes to different refs compete for the lock.
    bool is_shared;

    [[nodiscard]] Duration in(const git::Config& config) const {
        const std::int64_t timeout = config.integer(key).value_or(default_ms);
        const bool forever =
            timeout < 0 || timeout > std::chrono::duration_cast<milliseconds>(Duration::max()).count();
        return forever ? Duration::max() : milliseconds(timeout);
    }
};

constexpr GitTimeout ref_timeout{"core.filesRefLockTimeout", 100, false};
constexpr GitTimeout packed_refs_timeout{"core.packedRefsTimeout", 1000, true};
constexpr GitTimeout reftable_timeout{"reftable.lockTimeout", 100, true};

bool is_reftable_lock(std::string_view path) {
    return path.ends_with("/reftable/tables.list.lock");
}

Duration timeout_of_git(Reason lock, const std::string& path, const git::Config& config) {
    if (lock == Reason::index_locked) {
        return {};
    }
    if (lock == Reason::packed_refs_locked) {
        return packed_refs_timeout.in(config);
    }
    return (is_reftable_lock(path) ? reftable_timeout : ref_timeout).in(config);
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
    bool is_busy = has_changed_hands(path);
    if (is_reftable_lock(path)) {
        if (is_busy) {
            busy_reftable_lock_ = path;
        }
        is_busy = is_busy || platform::PathLock(std::string(platform::parent_of(path))).shown_tag();
    }
    if (!start_ || (is_busy && now - *start_ < longest_contest)) {
        start_ = start_.value_or(now);
        held_since_ = now;
        waits_ = 0;
    }
    const bool is_early = waits_ < first_waits.size();
    if (!is_early && now - held_since_ >= std::max(user_timeout_, timeout_of_git(lock, path, config))) {
        return false;
    }
    const Duration least = is_early ? first_waits.at(waits_++) : later_wait;
    const auto jitter = platform::random_number() % static_cast<std::uint64_t>(least.count() / 5);
    clock_->sleep(least + Duration(jitter));
    return true;
}

git::Settings Backoff::settings_for_git(const git::Config& config) const {
    constexpr Duration for_one_holder = 1s;
    git::Settings settings;
    for (const GitTimeout& timeout : {ref_timeout, packed_refs_timeout, reftable_timeout}) {
        // Git cannot tell a busy lock from a stuck one, but admission has just ruled out the latter.
        const Duration wait = std::max(
            {timeout.in(config), user_timeout_, timeout.is_shared ? longest_contest : for_one_holder});
        const std::int64_t count = std::chrono::duration_cast<milliseconds>(wait).count();
        settings.emplace_back(timeout.key,
                              std::to_string(count > std::numeric_limits<int>::max() ? -1 : count));
    }
    return settings;
}

platform::PathLock announce_reftable_writer(const git::Layout& layout) {
    platform::PathLock lock(platform::join(layout.common_dir, "reftable"));
    lock.show_tag(0);
    return lock;
}

} // namespace maka::admission
