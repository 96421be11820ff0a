// What the system tells about other processes. Any of them may end, or be hidden, at any moment.
#pragma once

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

int parent_process();
std::optional<ProcessInfo> process_info(int id);
std::vector<std::string> process_arguments(int id);

} // namespace maka::platform
