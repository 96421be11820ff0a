#include "platform/process/uninterruptible.h"

#include <csignal>
#include <memory>
#include <pthread.h>

namespace maka::platform {

// Here `vfork` is `fork`, so a child could not tell this process what it did.
void run_uninterruptibly(const std::function<void()>& section) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, &before);
    const auto restore = [](const sigset_t* mask) { ::pthread_sigmask(SIG_SETMASK, mask, nullptr); };
    const std::unique_ptr<sigset_t, decltype(restore)> blocked(&before, restore);
    section();
}

} // namespace maka::platform
