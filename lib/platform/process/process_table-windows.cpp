#include "platform/process/process_table.h"

#include "platform/base/error.h"
#include "platform/base/text.h"
#include "platform/base/win32.h"

#include <algorithm>
#include <tlhelp32.h>
#include <winternl.h>

namespace maka::platform {
namespace {

std::vector<PROCESSENTRY32W> process_entries() {
    const Handle snapshot = own(::CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
    PROCESSENTRY32W entry{};
    entry.dwSize = sizeof entry;
    check(error_unless(snapshot && ::Process32FirstW(snapshot.get(), &entry)), "list", "the processes");
    std::vector<PROCESSENTRY32W> entries;
    do {
        entries.push_back(entry);
    } while (::Process32NextW(snapshot.get(), &entry) != FALSE);
    return entries;
}

std::optional<PROCESSENTRY32W> process_entry(int id) {
    const std::vector<PROCESSENTRY32W> entries = process_entries();
    const auto found = std::ranges::find(entries, static_cast<DWORD>(id), &PROCESSENTRY32W::th32ProcessID);
    return id == 0 || found == entries.end() ? std::nullopt : std::optional(*found);
}

Handle open_process(int id) {
    return Handle(::OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, static_cast<DWORD>(id)));
}

std::uint64_t start_of(int id) {
    const Handle process = open_process(id);
    FILETIME start{};
    FILETIME unused{};
    if (process) {
        ::GetProcessTimes(process.get(), &start, &unused, &unused, &unused);
    }
    return std::uint64_t{start.dwHighDateTime} << 32U | start.dwLowDateTime;
}

std::wstring command_line_of(int id) {
    constexpr auto command_line_information = static_cast<PROCESSINFOCLASS>(60);
    constexpr std::size_t longest_command_line = 65536;
    std::vector<UNICODE_STRING> answer(2 + longest_command_line / sizeof(UNICODE_STRING));
    const Handle process = open_process(id);
    const auto size = static_cast<ULONG>(answer.size() * sizeof(UNICODE_STRING));
    if (!process || ::NtQueryInformationProcess(process.get(), command_line_information, answer.data(), size,
                                                nullptr) < 0) {
        return {};
    }
    return {answer.front().Buffer, answer.front().Length / sizeof(wchar_t)};
}

} // namespace

int current_process() {
    return static_cast<int>(::GetCurrentProcessId());
}

int parent_process() {
    return process_info(current_process()).value_or(ProcessInfo()).parent;
}

std::vector<int> all_processes() {
    std::vector<int> ids;
    for (const PROCESSENTRY32W& entry : process_entries()) {
        ids.push_back(static_cast<int>(entry.th32ProcessID));
    }
    return ids;
}

std::optional<ProcessInfo> process_info(int id) {
    const auto entry = process_entry(id);
    if (!entry) {
        return std::nullopt;
    }
    // An orphan keeps its parent's id, which may since have gone to a younger process.
    const int parent = static_cast<int>(entry->th32ParentProcessID);
    const std::uint64_t start = start_of(id);
    const std::uint64_t parent_start = start_of(parent);
    return ProcessInfo{id, parent_start != 0 && parent_start <= start ? parent : 0, start};
}

std::vector<std::string> process_arguments(int id) {
    const auto entry = process_entry(id);
    if (!entry) {
        return {};
    }
    // The name is known even where the rest is hidden.
    std::vector<std::string> arguments = split_command_line(command_line_of(id));
    arguments.resize(std::max<std::size_t>(arguments.size(), 1));
    const std::string name = to_lower(narrow(entry->szExeFile));
    arguments.front() = name.substr(0, name.rfind(".exe"));
    return arguments;
}

std::optional<unsigned> process_user(int id) {
    const Handle process = open_process(id);
    return process ? user_of_process(process.get()) : std::nullopt;
}

// No documented call tells a process's files, so every process counts as hidden.
std::optional<ProcessFiles> process_files(int /*id*/) {
    return std::nullopt;
}

} // namespace maka::platform
