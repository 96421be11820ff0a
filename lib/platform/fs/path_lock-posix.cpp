#include "platform/fs/path_lock.h"

#include "platform/base/posix.h"

#include <sys/file.h>
#include <thread>

namespace maka::platform {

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

} // namespace maka::platform
