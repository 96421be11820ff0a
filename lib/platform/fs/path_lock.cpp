#include "platform/fs/path_lock.h"

#include "platform/base/path.h"
#include "platform/fs/durable.h"

namespace maka::platform {

PathLock::PathLock(const std::string& directory) : PathLock(File::require(directory, File::Mode::read)) {}

PathLock PathLock::on_new_file(const std::string& path) {
    make_directories_durably(std::string(parent_of(path)));
    return PathLock(File::require(path, File::Mode::update_or_create));
}

} // namespace maka::platform
