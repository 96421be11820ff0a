#include "platform/process/process_table.h"

#include "platform/base/error.h"
#include "platform/base/posix.h"
#include "platform/base/text.h"

#include <array>
#include <cstring>
#include <libproc.h>
#include <sys/sysctl.h>

namespace maka::platform {
namespace {

// Anyone may read this much about any process.
std::optional<kinfo_proc> kernel_entry(int id) {
    std::array<int, 4> name = {CTL_KERN, KERN_PROC, KERN_PROC_PID, id};
    kinfo_proc entry{};
    std::size_t size = sizeof entry;
    const bool is_there =
        id > 0 && ::sysctl(name.data(), name.size(), &entry, &size, nullptr, 0) == 0 && size > 0;
    return is_there ? std::optional(entry) : std::nullopt;
}

struct Invocation {
    std::vector<std::string> arguments;
    Environment environment;
};

// The kernel gives the number of arguments, the program's path, padding, the arguments and the variables.
std::optional<Invocation> invocation_of(int id) {
    std::array<int, 3> name = {CTL_KERN, KERN_PROCARGS2, id};
    std::size_t size = 0;
    if (::sysctl(name.data(), name.size(), nullptr, &size, nullptr, 0) < 0) {
        return std::nullopt;
    }
    std::string block(++size, '\0');
    int count = 0;
    if (::sysctl(name.data(), name.size(), block.data(), &size, nullptr, 0) < 0 || size < sizeof count) {
        return std::nullopt;
    }
    std::memcpy(&count, block.data(), sizeof count);
    std::string_view rest = std::string_view(block).substr(sizeof count, size - sizeof count);
    take_until(rest, '\0');
    rest.remove_prefix(std::min(rest.find_first_not_of('\0'), rest.size()));
    Invocation invocation;
    for (; count > 0 && !rest.empty(); --count) {
        invocation.arguments.emplace_back(take_until(rest, '\0'));
    }
    for (std::string_view value; !(value = take_until(rest, '\0')).empty();) {
        const std::string_view variable = take_until(value, '=');
        invocation.environment.emplace(variable, value);
    }
    return invocation;
}

// For calls that fill an array, and return the size that it needs when they are given none.
template <typename Item, typename Call>
std::vector<Item> listed_by(const Call& call) {
    constexpr std::size_t room_for_newcomers = 64;
    const auto count_in = [](int bytes) {
        return static_cast<std::size_t>(std::max(bytes, 0)) / sizeof(Item);
    };
    std::vector<Item> items(count_in(call(nullptr, 0)) + room_for_newcomers);
    items.resize(count_in(call(items.data(), static_cast<int>(items.size() * sizeof(Item)))));
    return items;
}

std::vector<FileIdentity> open_files(int id) {
    std::vector<FileIdentity> files;
    for (const proc_fdinfo& open : listed_by<proc_fdinfo>(
             [&](void*items, int size) { return ::proc_pidinfo(id, PROC_PIDLISTFDS, 0, items, size); })) {
        vnode_fdinfo file{};
        if (open.proc_fdtype == PROX_FDTYPE_VNODE &&
            ::proc_pidfdinfo(id, open.proc_fd, PROC_PIDFDVNODEINFO, &file, sizeof file) > 0) {
            const vinfo_stat& status = file.pvi.vi_stat;
            files.push_back({static_cast<std::uint64_t>(static_cast<dev_t>(status.vst_dev)), status.vst_ino});
        }
    }
    return files;
}

} // namespace

std::vector<int> all_processes() {
    std::vector<int> ids =
        listed_by<int>([](void* items, int size) { return ::proc_listpids(PROC_ALL_PIDS, 0, items, size); });
    std::erase(ids, 0);
    if (ids.empty()) {
        throw Error(Fault::io_error, "cannot see any process");
    }
    return ids;
}

std::optional<ProcessInfo> process_info(int id) {
    const auto entry = kernel_entry(id);
    if (!entry) {
        return std::nullopt;
    }
    const timeval start = entry->kp_proc.p_starttime;
    return ProcessInfo{id, entry->kp_eproc.e_ppid,
                       static_cast<std::uint64_t>(start.tv_sec * 1'000'000 + start.tv_usec)};
}

std::vector<std::string> process_arguments(int id) {
    if (auto invocation = invocation_of(id)) {
        return std::move(invocation->arguments);
    }
    // Another user's arguments are hidden, but the process must not look as if it had ended.
    const auto entry = kernel_entry(id);
    return entry && entry->kp_proc.p_stat != SZOMB ? std::vector{std::string(entry->kp_proc.p_comm)}
                                                   : std::vector<std::string>();
}

std::optional<unsigned> process_user(int id) {
    const auto entry = kernel_entry(id);
    return entry ? std::optional(entry->kp_eproc.e_ucred.cr_uid) : std::nullopt;
}

std::optional<ProcessFiles> process_files(int id) {
    proc_vnodepathinfo paths{};
    auto invocation = invocation_of(id);
    if (!invocation || ::proc_pidinfo(id, PROC_PIDVNODEPATHINFO, 0, &paths, sizeof paths) <= 0) {
        return std::nullopt;
    }
    return ProcessFiles{paths.pvi_cdir.vip_path, std::move(invocation->environment), open_files(id)};
}

} // namespace maka::platform
