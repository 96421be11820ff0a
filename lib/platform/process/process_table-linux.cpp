#include "platform/process/process_table.h"

#include "platform/base/error.h"
#include "platform/base/file.h"
#include "platform/base/text.h"

namespace maka::platform {
namespace {

std::string read_process_file(int id, std::string_view name) {
    try {
        return read_file(concat("/proc/", id, "/", name)).value_or("");
    } catch (const Error&) {
        return {}; // It ended while we read, or belongs to someone else.
    }
}

std::vector<FileIdentity> open_files(int id) {
    std::vector<FileIdentity> files;
    const std::string directory = concat("/proc/", id, "/fd/");
    for (const DirectoryEntry& entry : list_directory(directory)) {
        if (FileStatus status; !get_status(directory + entry.name, status)) {
            files.push_back(status.identity);
        }
    }
    return files;
}

} // namespace

std::vector<int> all_processes() {
    std::vector<int> ids;
    for (const DirectoryEntry& entry : list_directory("/proc")) {
        if (const auto id = parse_integer(entry.name)) {
            ids.push_back(static_cast<int>(*id));
        }
    }
    if (ids.empty()) {
        throw Error(Fault::io_error, "cannot see any process", "mount /proc");
    }
    return ids;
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

std::optional<unsigned> process_user(int id) {
    FileStatus status;
    return get_status(concat("/proc/", id), status) ? std::nullopt : std::optional(status.owner);
}

std::optional<ProcessFiles> process_files(int id) {
    const auto directory = read_symlink(concat("/proc/", id, "/cwd"));
    if (!directory) {
        return std::nullopt;
    }
    Environment environment;
    const std::string variables = read_process_file(id, "environ");
    for (std::string_view value : split(variables, '\0')) {
        const std::string_view name = take_until(value, '=');
        environment.emplace(name, value);
    }
    try {
        return ProcessFiles{*directory, std::move(environment), open_files(id)};
    } catch (const Error&) {
        return std::nullopt;
    }
}

} // namespace maka::platform
