#include "platform/fs/machine.h"

#include "platform/base/error.h"
#include "platform/base/posix.h"
#include "platform/base/system.h"
#include "platform/base/text.h"
#include "platform/process/process.h"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>

namespace maka::platform {

std::string host_name() {
    struct utsname names {};
    ::uname(&names);
    return names.nodename;
}

Space space_at(const std::string& path) {
    struct statvfs found {};
    check(error_of(::statvfs(path.c_str(), &found)), "look at", path);
    const std::uint64_t block = found.f_frsize;
    return {found.f_bavail * block, found.f_blocks * block, found.f_favail, found.f_files};
}

std::string user_name() {
    // A static program cannot ask the system's user database.
    return environment_variable("USER").value_or(
        environment_variable("LOGNAME").value_or(concat("user ", current_user())));
}

std::optional<unsigned> user_named(const std::string& name) {
    std::string number = name;
    if (!parse_integer(number)) {
        // A static program cannot ask the system's user database itself.
        number.clear();
        run(
            {{"id", "-u", "--", name}, current_environment()},
            [&](std::string_view piece) { number += piece; }, [](std::string_view) {});
    }
    const std::int64_t user = name.empty() ? -1 : parse_integer(trim(number)).value_or(-1);
    return user >= 0 && user < UINT32_MAX ? std::optional(static_cast<unsigned>(user)) : std::nullopt;
}

void share_with_group(const std::string& directory) {
    check(set_mode(directory, (status_of(directory).value().mode & ALLPERMS) | S_ISGID | S_IRWXG), "share",
          directory);
}

void follow_sharing_of(const std::string& directory) {
    constexpr unsigned shared = S_ISGID | S_IWGRP;
    if (FileStatus status; !get_status(directory, status) && (status.mode & shared) == shared) {
        ::umask(::umask(S_IRWXO) & ~static_cast<mode_t>(S_IRWXG));
    }
}

} // namespace maka::platform
