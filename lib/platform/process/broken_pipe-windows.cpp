#include "platform/process/broken_pipe.h"

namespace maka::platform {

// Windows has no such signal.
void survive_broken_pipes() {}

} // namespace maka::platform
