#include "platform/process/process_table.h"

#include <unistd.h>

namespace maka::platform {

int current_process() {
    return ::getpid();
}

int parent_process() {
    return ::getppid();
}

} // namespace maka::platform
