// Helpers for system calls, shared only by the POSIX sources of lib/platform.
#pragma once

#include "platform/base/filesystem.h"

#include <array>
#include <cerrno>
#include <mutex>
#include <sys/stat.h>
#include <system_error>

namespace maka::platform {

inline std::error_code last_error() {
    return {errno, std::generic_category()};
}

inline std::error_code error_of(long result) {
    return result < 0 ? last_error() : std::error_code{};
}

template <typename Call>
auto retry_interrupted(const Call& call) {
    auto result = call();
    while (result < 0 && errno == EINTR) {
        result = call();
    }
    return result;
}

// If a directory on a path is removed during a call, FUSE and NFS may answer ESTALE or EIO; the next try
// finds what is there now. ESTALE means that the call has changed nothing. EIO does not.
enum class Repeatable { yes, only_if_stale };

template <typename Call>
auto retry_stale(const Call& call, Repeatable repeatable = Repeatable::yes) {
    constexpr int most_tries = 5;
    const auto may_pass = [&] { return errno == ESTALE || (errno == EIO && repeatable == Repeatable::yes); };
    auto result = retry_interrupted(call);
    for (int tries = 1; result < 0 && may_pass() && tries < most_tries; ++tries) {
        result = retry_interrupted(call);
    }
    return result;
}

FileStatus to_status(const struct stat& raw);

// Linux and macOS each define the next four. Those that return an `int` report failure as system calls do,
// through `errno`.
timespec change_time(const struct stat& raw);
int sync_descriptor(int descriptor);
int open_pipe(std::array<int, 2>& ends);
// Whether the directory is on FUSE or a network filesystem, which may fail any call on a removed directory.
bool is_served_remotely(const std::string& directory);

struct Command;
struct Exit;

// `streams` become the child's standard input, output and error; for `File::closed` it inherits ours. Returns
// the child's id.
int start_process(const Command& command, const std::array<int, 3>& streams);
// How a child has ended, if it has. It must still be waited for.
std::optional<Exit> peek_exit(int child);
// Held from making descriptors until they are close-on-exec and their child has started.
std::mutex& spawn_mutex();

} // namespace maka::platform
