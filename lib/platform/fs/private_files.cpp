#include "platform/fs/private_files.h"

#include "platform/base/path.h"
#include "platform/base/system.h"

namespace maka::platform {

// NOLINTNEXTLINE(misc-no-recursion): once for each missing parent.
bool make_private_directory(const std::string& path) {
    constexpr unsigned sticky = 01000;
    if (const auto status = status_of(path)) {
        // In a directory such as /tmp, each user may keep their own.
        return status->owner == current_user() || (status->mode & sticky) != 0;
    }
    if (parent_of(path) == path || !make_private_directory(std::string(parent_of(path)))) {
        return false;
    }
    return make_directory(path) ? is_directory(path) : !set_mode(path, 0700);
}

bool is_private(const FileStatus& status) {
    return status.owner == current_user() && (status.mode & 022U) == 0;
}

} // namespace maka::platform
