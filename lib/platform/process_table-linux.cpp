#include "platform/process_table.h"

#include "platform/error.h"
#include "platform/file.h"
#include "platform/text.h"

#include <unistd.h>

namespace maka::platform {
namespace {

std::string read_process_file(int id, std::string_view name) {
    try {
        return read_file(concat("/proc/", id, "/", name)).value_or("");
    } catch (const Error&) {
        return {}; // It ended while we read, or belongs to someone else.
    }
}

} // namespace

int parent_process() {
    return ::getppid();
}

std::optional<ProcessInfo> process_info(int id) {
    const std::string line = read_process_file(id, "stat");
    // The program's name, in brackets, may hold anything; the fields after it are plain.
    const auto fields = split(std::string_view(line).substr(line.rfind(')') + 1), ' ');
    constexpr std::size_t parent_field = 2;
    constexpr std::size_t start_field = 20;
    if (fields.size() <= start_field) {
        return std::nullopt;
    }
    return ProcessInfo{id, static_cast<int>(parse_integer(fields[parent_field]).value_or(0)),
                       static_cast<std::uint64_t>(parse_integer(fields[start_field]).value_or(0))};
}

std::vector<std::string> process_arguments(int id) {
    const std::string line = read_process_file(id, "cmdline");
    const auto words = split(line, '\0');
    return {words.begin(), words.end()};
}

} // namespace maka::platform
