#pragma once

#include <cstdint>
#include <string>
#include <system_error>

namespace maka::platform {

// Cuts a file back to `size` bytes, which needs no free space.
std::error_code truncate_file(const std::string& path, std::uint64_t size);

} // namespace maka::platform
