#include "platform/process/broken_pipe.h"

#include <csignal>
#include <pthread.h>

namespace maka::platform {

void survive_broken_pipes() {
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    ::pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
}

} // namespace maka::platform
