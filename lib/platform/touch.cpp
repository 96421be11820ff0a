#include "platform/touch.h"

#include <filesystem>

namespace maka::platform {

std::error_code touch_file(const std::string& path) {
    std::error_code error;
    std::filesystem::last_write_time(std::u8string(path.begin(), path.end()),
                                     std::filesystem::file_time_type::clock::now(), error);
    return error;
}

} // namespace maka::platform
