#pragma once

#include <string>
#include <system_error>

namespace maka::platform {

// Sets a file's modification time to now. Only its owner may.
std::error_code touch_file(const std::string& path);

} // namespace maka::platform
