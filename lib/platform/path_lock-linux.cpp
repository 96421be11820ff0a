#include "platform/path_lock.h"

#include "platform/durable.h"
#include "platform/error.h"
#include "platform/path.h"
#include "platform/posix.h"

#include <fcntl.h>
#include <sys/file.h>
#include <thread>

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

PathLock::PathLock(const std::string& directory) : PathLock(File::require(directory, File::Mode::read)) {}

PathLock PathLock::on_new_file(const std::string& path) {
    make_directories_durably(std::string(parent_of(path)));
    return PathLock(File::require(path, File::Mode::update_or_create));
}

PathLock::Attempt PathLock::try_take() {
    if (::flock(file_->descriptor(), LOCK_EX | LOCK_NB) == 0) {
        return Attempt::taken;
    }
    return errno == EWOULDBLOCK ? Attempt::busy : Attempt::unsupported;
}

bool PathLock::take_within(Duration limit) {
    if (!taken_.valid()) {
        // `flock` has no time limit, so a thread that can be abandoned waits in it.
        std::packaged_task<bool()> wait([file = file_]() mutable {
            const std::shared_ptr<File> waiting = std::move(file);
            return retry_interrupted([&] { return ::flock(waiting->descriptor(), LOCK_EX); }) == 0;
        });
        taken_ = wait.get_future();
        std::thread(std::move(wait)).detach();
    }
    return taken_.wait_for(limit) == std::future_status::ready && taken_.get();
}

void PathLock::show_tag(std::uint64_t tag) {
    struct flock range = tag_range(F_RDLCK, tag);
    ::fcntl(file_->descriptor(), F_OFD_SETLK, &range);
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
