#include "platform/process/supervisor.h"

#include "platform/base/posix.h"

#include <csignal>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace maka::platform {
namespace {

// In the child: where its exit code goes.
int pipe_to_supervisor = -1;

[[noreturn]] void end_by_signal(int signal) {
    // The child has left any core file that is wanted.
    const rlimit no_core{};
    ::setrlimit(RLIMIT_CORE, &no_core);
    static_cast<void>(std::signal(signal, SIG_DFL));
    static_cast<void>(std::raise(signal));
    ::_exit(128 + signal);
}

[[noreturn]] void supervise(pid_t child, int pipe) {
    unsigned char code = 0;
    int status = 0;
    if (retry_interrupted([&] { return ::read(pipe, &code, 1); }) != 1) {
        retry_interrupted([&] { return ::waitpid(child, &status, 0); });
        if (WIFSIGNALED(status)) {
            end_by_signal(WTERMSIG(status));
        }
        ::_exit(WEXITSTATUS(status));
    }
    // Unless a thread is stuck, the child and its locks are gone before the caller goes on.
    sigset_t ended;
    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    ::pthread_sigmask(SIG_BLOCK, &ended, nullptr);
    if (::waitpid(child, &status, WNOHANG) == 0) {
        const timespec patience{0, 250'000'000};
        ::sigtimedwait(&ended, nullptr, &patience);
        ::waitpid(child, &status, WNOHANG);
    }
    ::_exit(code);
}

} // namespace

void continue_in_child() {
    std::array<int, 2> ends{};
    if (open_pipe(ends) < 0) {
        return;
    }
    // If SIGCHLD were ignored, the child's exit code would be lost.
    static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
    const pid_t parent = ::getpid();
    const pid_t child = ::fork();
    if (child > 0) {
        ::close(ends[1]);
        supervise(child, ends[0]);
    }
    ::close(ends[0]);
    if (child < 0) {
        ::close(ends[1]);
        return;
    }
    pipe_to_supervisor = ends[1];
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != parent) {
        end_by_signal(SIGKILL);
    }
}

void release_caller(int code) {
    if (pipe_to_supervisor < 0) {
        return;
    }
    // Only inherited descriptors lack this flag. They are replaced, not closed, since the other threads may
    // still use their numbers. The rest stay, for a lock must last as long as the write that it guards.
    constexpr int most_inherited = 256;
    const int nowhere = ::open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int descriptor = 0; descriptor < most_inherited; ++descriptor) {
        if (::fcntl(descriptor, F_GETFD) == 0) {
            ::dup2(nowhere, descriptor);
        }
    }
    const auto byte = static_cast<unsigned char>(code);
    retry_interrupted([&] { return ::write(pipe_to_supervisor, &byte, 1); });
}

} // namespace maka::platform
