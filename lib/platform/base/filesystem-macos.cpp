#include "platform/base/file.h"
#include "platform/base/filesystem.h"
#include "platform/base/posix.h"

#include <fcntl.h>
#include <sys/clonefile.h>
#include <sys/mount.h>
#include <unistd.h>

namespace maka::platform {

timespec change_time(const struct stat& raw) {
    return raw.st_ctimespec;
}

int sync_descriptor(int descriptor) {
    // Here `fsync` leaves the data in the drive's cache. It is all that a network filesystem offers.
    const int result = ::fcntl(descriptor, F_FULLFSYNC);
    return result < 0 && (errno == ENOTSUP || errno == ENOTTY || errno == EINVAL) ? ::fsync(descriptor)
                                                                                  : result;
}

int open_pipe(std::array<int, 2>& ends) {
    if (::pipe(ends.data()) < 0) {
        return -1;
    }
    for (const int end : ends) {
        ::fcntl(end, F_SETFD, FD_CLOEXEC);
    }
    // The signal would go to the whole process, so blocking it in the writing thread is not enough.
    ::fcntl(ends[1], F_SETNOSIGPIPE, 1);
    return 0;
}

bool is_served_remotely(const std::string& directory) {
    struct statfs filesystem {};
    return ::statfs(directory.c_str(), &filesystem) == 0 && (filesystem.f_flags & MNT_LOCAL) == 0;
}

bool reflink(const File& source, const File& empty) {
    // A clone is always a new file, so it takes the empty one's place.
    const std::string clone = empty.path() + "_clone";
    if (::fclonefileat(source.descriptor(), AT_FDCWD, clone.c_str(), CLONE_NOOWNERCOPY) < 0) {
        return false;
    }
    // The clone has the source's age too, by which `git prune` would judge it.
    if (::utimensat(AT_FDCWD, clone.c_str(), nullptr, 0) < 0 || set_mode(clone, empty.status().mode) ||
        rename_file(clone, empty.path())) {
        remove_file(clone);
        return false;
    }
    return true;
}

bool sync_filesystem(const std::string& /*path*/) {
    return false;
}

// macOS has no such call, and it would be only a hint.
void File::start_writeback() const {}

} // namespace maka::platform
