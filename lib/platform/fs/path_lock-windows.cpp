// The lock is on the byte at 2^62, and a tag is a lock on the byte at that offset.
#include "platform/fs/path_lock.h"

#include "platform/base/win32.h"

namespace maka::platform {
namespace {

constexpr std::uint64_t tag_limit = std::uint64_t{1} << 62U;

OVERLAPPED position(std::uint64_t offset) {
    OVERLAPPED start{};
    start.Offset = static_cast<DWORD>(offset);
    start.OffsetHigh = static_cast<DWORD>(offset >> 32U);
    return start;
}

bool lock_range(const File& file, DWORD flags, std::uint64_t offset, std::uint64_t length) {
    OVERLAPPED start = position(offset);
    return ::LockFileEx(handle_of(file), flags, 0, static_cast<DWORD>(length),
                        static_cast<DWORD>(length >> 32U), &start) != FALSE;
}

// The only way to ask is to try. A shared lock does not disturb others who ask.
bool is_locked(const File& file, std::uint64_t offset, std::uint64_t length) {
    if (!lock_range(file, LOCKFILE_FAIL_IMMEDIATELY, offset, length)) {
        return ::GetLastError() == ERROR_LOCK_VIOLATION;
    }
    OVERLAPPED start = position(offset);
    ::UnlockFileEx(handle_of(file), 0, static_cast<DWORD>(length), static_cast<DWORD>(length >> 32U), &start);
    return false;
}

} // namespace

PathLock::Attempt PathLock::try_take() {
    if (file_->status().kind != FileKind::file) {
        return Attempt::unsupported;
    }
    // Locks do not nest here, not even on one handle.
    if (!taken_.valid()) {
        if (!lock_range(*file_, LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, tag_limit, 1)) {
            return ::GetLastError() == ERROR_LOCK_VIOLATION ? Attempt::busy : Attempt::unsupported;
        }
        std::promise<bool> taken;
        taken.set_value(true);
        taken_ = taken.get_future();
    }
    return Attempt::taken;
}

// It polls, since a thread that waited for the lock would hold up every other call on the handle.
bool PathLock::take_within(Duration limit) {
    const Duration deadline = system_clock().now() + limit;
    Attempt attempt = try_take();
    for (; attempt == Attempt::busy && system_clock().now() < deadline; attempt = try_take()) {
        system_clock().sleep(std::chrono::milliseconds(2));
    }
    return attempt == Attempt::taken;
}

std::error_code PathLock::show_tag(std::uint64_t tag) {
    lock_range(*file_, LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, tag, 1);
    return {};
}

bool PathLock::holder_shows_tag(std::uint64_t tag) const {
    return is_locked(*file_, tag, 1);
}

std::optional<std::uint64_t> PathLock::shown_tag() const {
    std::uint64_t tag = 0;
    for (std::uint64_t half = tag_limit / 2; half > 0; half /= 2) {
        tag += is_locked(*file_, tag, half) ? 0 : half;
    }
    return holder_shows_tag(tag) ? std::optional(tag) : std::nullopt;
}

} // namespace maka::platform
