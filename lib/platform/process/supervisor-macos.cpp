#include "platform/process/supervisor.h"

namespace maka::platform {

void continue_in_child() {}

void release_caller(int /*code*/) {}

} // namespace maka::platform
