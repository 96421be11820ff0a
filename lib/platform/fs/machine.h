// Facts about this machine and its filesystems that stores depend on.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace maka::platform {

// Differs after every boot, which is when the monotonic clock starts again.
std::string boot_identity();
std::string host_name();

// Whether locks and shared memory there may not reach every process that uses the files.
bool may_be_network_filesystem(const std::string& path);
bool is_memory_filesystem(const std::string& path);

struct Space {
    std::uint64_t free = 0;
    std::uint64_t total = 0;
    // Both are zero where files are not counted.
    std::uint64_t free_inodes = 0;
    std::uint64_t total_inodes = 0;
};
// The bytes and inodes of the filesystem that holds `path`.
Space space_at(const std::string& path);

std::string user_name();
// The user's number, as `current_user` would give it. Where users have numbers, `name` may be that number.
std::optional<unsigned> user_named(const std::string& name);
// The directory of the running program.
std::string program_directory();

// Lets the directory's group write in it, and makes what is created there belong to that group.
void share_with_group(const std::string& directory);
// If `share_with_group` has been applied to the directory, this clears the group's bits in the umask, so that
// the group may write to all that this process and its children create from now on.
//
// The change is for the whole process, and is never undone: threads share the umask, and a call to a node may
// still create files after its caller has returned. So a process that has called this must not go on to write
// to a store that is not shared. Two threads must not call it at once.
void follow_sharing_of(const std::string& directory);

} // namespace maka::platform
