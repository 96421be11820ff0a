#include "platform/base/error.h"
#include "platform/base/file.h"
#include "platform/base/filesystem.h"
#include "platform/base/posix.h"

#include <algorithm>
#include <array>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>
#include <unistd.h>

namespace maka::platform {

timespec change_time(const struct stat& raw) {
    return raw.st_ctim;
}

int sync_descriptor(int descriptor) {
    return ::fsync(descriptor);
}

int open_pipe(std::array<int, 2>& ends) {
    return ::pipe2(ends.data(), O_CLOEXEC);
}

bool is_served_remotely(const std::string& directory) {
    constexpr std::array<unsigned long, 2> types = {FUSE_SUPER_MAGIC, NFS_SUPER_MAGIC};
    struct statfs filesystem {};
    return ::statfs(directory.c_str(), &filesystem) == 0 &&
           std::ranges::count(types, static_cast<unsigned long>(filesystem.f_type)) > 0;
}

bool reflink(const File& source, const File& empty) {
    if (::ioctl(empty.descriptor(), FICLONE, source.descriptor()) == 0) {
        return true;
    }
    // A reflink that fails partway may leave some blocks.
    if (empty.status().size > 0) {
        check(error_of(::ftruncate(empty.descriptor(), 0)), "write", empty.path());
    }
    return false;
}

bool sync_filesystem(const std::string& path) {
    // On FUSE and network filesystems syncfs may return before the server has the data.
    constexpr std::array<unsigned long, 4> trusted = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                                      TMPFS_MAGIC};
    const auto file = File::open(path);
    struct statfs filesystem {};
    if (!file || ::fstatfs(file->descriptor(), &filesystem) < 0 ||
        std::ranges::count(trusted, static_cast<unsigned long>(filesystem.f_type)) == 0) {
        return false;
    }
    check(error_of(::syncfs(file->descriptor())), "sync the filesystem of", path);
    return true;
}

void File::start_writeback() const {
    ::sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
}

} // namespace maka::platform
