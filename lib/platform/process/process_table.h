// What the system tells about other processes. Any of them may end, or be hidden, at any moment.
#pragma once

#include "platform/base/filesystem.h"
#include "platform/base/system.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace maka::platform {

struct ProcessInfo {
    int id = 0;
    int parent = 0;
    // Tells apart processes that have the same id, at other times or in other containers.
    std::uint64_t start_stamp = 0;
};

// What a process is working on. Only its own user and root may see that.
struct ProcessFiles {
    std::string directory;
    Environment environment;
    std::vector<FileIdentity> open_files;
};

int current_process();
int parent_process();
std::vector<int> all_processes();
std::optional<ProcessInfo> process_info(int id);
// Empty if the process has ended, even if its parent has not collected it yet.
std::vector<std::string> process_arguments(int id);
std::optional<unsigned> process_user(int id);
// Returns nothing if the process is hidden or has ended.
std::optional<ProcessFiles> process_files(int id);

} // namespace maka::platform
