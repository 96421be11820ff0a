#include "platform/base/filesystem.h"

#include "platform/base/error.h"

#include <filesystem>

namespace maka::platform {

bool is_absent(std::error_code error) {
    return error == std::errc::no_such_file_or_directory || error == std::errc::not_a_directory;
}

std::error_code as_sync_failure(std::error_code error) {
    return is_absent(error) ? std::make_error_code(std::errc::io_error) : error;
}

std::optional<FileStatus> status_of(const std::string& path, Symlinks symlinks) {
    FileStatus status;
    const std::error_code error = get_status(path, status, symlinks);
    if (is_absent(error) || error == std::errc::filename_too_long) {
        return std::nullopt;
    }
    check(error, "look at", path);
    return status;
}

std::optional<std::string> real_path_of(const std::string& path) {
    std::string real;
    const std::error_code error = get_real_path(path, real);
    if (is_absent(error)) {
        return std::nullopt;
    }
    check(error, "resolve", path);
    return real;
}

std::error_code touch_file(const std::string& path) {
    std::error_code error;
    std::filesystem::last_write_time(std::u8string(path.begin(), path.end()),
                                     std::filesystem::file_time_type::clock::now(), error);
    return error;
}

} // namespace maka::platform
