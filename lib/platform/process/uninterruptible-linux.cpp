#include "platform/process/uninterruptible.h"

#include "platform/base/error.h"
#include "platform/base/posix.h"

#include <csignal>
#include <exception>
#include <sys/wait.h>
#include <unistd.h>

namespace maka::platform {
namespace {

struct Job {
    const std::function<void()>& section;
    std::exception_ptr failure = nullptr;
    volatile bool finished = false;
};

[[gnu::noinline]] void perform(Job& job) noexcept {
    try {
        job.section();
    } catch (...) {
        job.failure = std::current_exception();
    }
    job.finished = true;
}

// A function of its own, so that the child shares no live variable of the caller's frame.
[[gnu::noinline]] pid_t perform_in_child(Job& job) {
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork): Linux suspends
    // only this thread and lets the child call anything, as long as it never returns from here.
    const pid_t child = ::vfork();
    if (child == 0) {
        ::setsid();
        perform(job);
        ::_exit(0);
    }
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork)
    return child;
}

} // namespace

void run_uninterruptibly(const std::function<void()>& section) {
    sigset_t all;
    sigset_t before;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, &before);

    Job job{section};
    if (const pid_t child = perform_in_child(job); child > 0) {
        retry_interrupted([&] { return ::waitpid(child, nullptr, 0); });
    } else {
        perform(job); // At a limit on processes, blocking signals still gives most of the protection.
    }

    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (job.failure) {
        std::rethrow_exception(job.failure);
    }
    if (!job.finished) {
        throw Error(Fault::io_error, "the process that was changing refs was killed",
                    "run 'git maka unlock' on the repository to see whether it left a lock");
    }
}

} // namespace maka::platform
