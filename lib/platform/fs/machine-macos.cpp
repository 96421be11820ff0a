#include "platform/fs/machine.h"

#include "platform/base/error.h"
#include "platform/base/path.h"
#include "platform/base/posix.h"

#include <array>
#include <mach-o/dyld.h>
#include <sys/mount.h>
#include <sys/sysctl.h>

namespace maka::platform {
namespace {

struct statfs filesystem_at(const std::string& path) {
    struct statfs filesystem {};
    check(error_of(::statfs(path.c_str(), &filesystem)), "look at", path);
    return filesystem;
}

} // namespace

std::string boot_identity() {
    constexpr const char* name = "kern.bootsessionuuid";
    std::array<char, 64> identity{};
    std::size_t size = identity.size() - 1;
    check(error_of(::sysctlbyname(name, identity.data(), &size, nullptr, 0)), "read", name);
    return identity.data();
}

bool may_be_network_filesystem(const std::string& path) {
    const struct statfs filesystem = filesystem_at(path);
    return (filesystem.f_flags & MNT_LOCAL) == 0 ||
           std::string_view(filesystem.f_fstypename).find("fuse") != std::string_view::npos;
}

bool is_memory_filesystem(const std::string& path) {
    return std::string_view(filesystem_at(path).f_fstypename) == "tmpfs";
}

std::string program_directory() {
    std::uint32_t size = 0;
    ::_NSGetExecutablePath(nullptr, &size);
    std::vector<char> path(size + 1);
    ::_NSGetExecutablePath(path.data(), &size);
    return std::string(parent_of(real_path_of(path.data()).value_or("")));
}

} // namespace maka::platform
