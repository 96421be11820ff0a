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
// In bytes, of the filesystem that holds `path`.
Space space_at(const std::string& path);

std::string user_name();
// The number by which `current_user` would know them. Where users have numbers, one stands for itself.
std::optional<unsigned> user_named(const std::string& name);
// The directory of the running program.
std::string program_directory();

// Lets the directory's group write in it, and makes what is created there belong to that group.
void share_with_group(const std::string& directory);
// If the directory is shared so, its group may write to all that this process and its children now create.
void follow_sharing_of(const std::string& directory);

} // namespace maka::platform
