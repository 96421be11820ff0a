#include "platform/directory_lock.h"

#include "platform/error.h"
#include "platform/posix.h"

#include <fcntl.h>
#include <future>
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

DirectoryLock::DirectoryLock(const std::string& directory) {
    std::error_code error;
    auto file = File::try_open(directory, File::Mode::read, error);
    if (!file) {
        fail(error, "open", directory);
    }
    directory_ = std::make_shared<File>(std::move(*file));
}

DirectoryLock::Attempt DirectoryLock::try_take() {
    if (::flock(directory_->descriptor(), LOCK_EX | LOCK_NB) == 0) {
        return Attempt::taken;
    }
    return errno == EWOULDBLOCK ? Attempt::busy : Attempt::unsupported;
}

bool DirectoryLock::take_within(Duration limit) {
    // `flock` has no time limit, so a thread that can be abandoned waits in it.
    std::packaged_task<bool()> wait([directory = directory_] {
        return retry_interrupted([&] { return ::flock(directory->descriptor(), LOCK_EX); }) == 0;
    });
    std::future<bool> taken = wait.get_future();
    std::thread(std::move(wait)).detach();
    return taken.wait_for(limit) == std::future_status::ready && taken.get();
}

void DirectoryLock::show_tag(std::uint64_t tag) {
    struct flock range = tag_range(F_RDLCK, tag);
    ::fcntl(directory_->descriptor(), F_OFD_SETLK, &range);
}

bool DirectoryLock::holder_shows_tag(std::uint64_t tag) const {
    struct flock range = tag_range(F_WRLCK, tag);
    return ::fcntl(directory_->descriptor(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

} // namespace maka::platform
