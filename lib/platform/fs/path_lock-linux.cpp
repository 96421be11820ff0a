#include "platform/fs/path_lock.h"

#include "platform/base/posix.h"

#include <fcntl.h>

namespace maka::platform {
namespace {

// A tag is a record lock on the byte at that offset, which is independent of the `flock` itself.
struct flock tag_range(short type, std::uint64_t tag) {
    struct flock range {};
    range.l_type = type;
    range.l_whence = SEEK_SET;
    range.l_start = static_cast<off_t>(tag);
    range.l_len = 1;
    return range;
}

} // namespace

std::error_code PathLock::show_tag(std::uint64_t tag) {
    struct flock range = tag_range(F_RDLCK, tag);
    const std::error_code error = error_of(::fcntl(file_->descriptor(), F_OFD_SETLK, &range));
    return error == std::errc::no_lock_available || error == std::errc::not_enough_memory ? error
                                                                                          : std::error_code();
}

bool PathLock::holder_shows_tag(std::uint64_t tag) const {
    struct flock range = tag_range(F_WRLCK, tag);
    return ::fcntl(file_->descriptor(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

std::optional<std::uint64_t> PathLock::shown_tag() const {
    struct flock range = tag_range(F_WRLCK, 0);
    range.l_len = 0;
    const bool is_shown = ::fcntl(file_->descriptor(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
    return is_shown ? std::optional(static_cast<std::uint64_t>(range.l_start)) : std::nullopt;
}

} // namespace maka::platform
