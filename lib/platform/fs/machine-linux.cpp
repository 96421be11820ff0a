#include "platform/fs/machine.h"

#include "platform/base/error.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/posix.h"
#include "platform/base/text.h"

#include <algorithm>
#include <array>
#include <linux/magic.h>
#include <sys/vfs.h>

namespace maka::platform {
namespace {

std::uint32_t filesystem_kind(const std::string& path) {
    struct statfs filesystem {};
    check(error_of(::statfs(path.c_str(), &filesystem)), "look at", path);
    return static_cast<std::uint32_t>(filesystem.f_type);
}

} // namespace

std::string boot_identity() {
    const std::string path = "/proc/sys/kernel/random/boot_id";
    const auto identity = read_file(path);
    if (!identity) {
        fail(std::make_error_code(std::errc::no_such_file_or_directory), "read", path);
    }
    return std::string(trim(*identity));
}

bool may_be_network_filesystem(const std::string& path) {
    // NFS, three kinds of SMB, Ceph, two of AFS, Coda, 9P, Lustre, GFS2, OCFS2, GPFS, VirtualBox, and FUSE,
    // which does not say what is behind it.
    constexpr std::array<std::uint32_t, 15> kinds = {
        0x6969,     0x517b,     0xff534d42, 0xfe534d42, 0x00c36400, 0x5346414f, 0x6b414653, 0x73757245,
        0x01021997, 0x0bd00bd0, 0x01161970, 0x7461636f, 0x47504653, 0x786f4256, 0x65735546};
    return std::ranges::count(kinds, filesystem_kind(path)) > 0;
}

bool is_memory_filesystem(const std::string& path) {
    return filesystem_kind(path) == TMPFS_MAGIC;
}

std::string program_directory() {
    return std::string(parent_of(read_symlink("/proc/self/exe").value_or("")));
}

} // namespace maka::platform
