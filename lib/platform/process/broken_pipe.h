// Keeps a closed pipe from killing the process.
#pragma once

namespace maka::platform {

// From now on a write to a pipe that nobody reads fails, and does not kill the process: in this thread, and
// in those that it starts.
void survive_broken_pipes();

} // namespace maka::platform
