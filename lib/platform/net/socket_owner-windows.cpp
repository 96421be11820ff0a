#include "platform/net/socket_owner.h"

#include "platform/base/win32.h"

#include <bit>
#include <span>
#include <vector>

// In this order, or the tables for IPv6 are left out.
#include <ws2tcpip.h>

#include <iphlpapi.h>

namespace maka::platform {
namespace {

// Empty on failure. The library is loaded only now, since no other command needs it.
std::vector<std::uint64_t> connection_table(ULONG family) {
    static const HMODULE library = ::LoadLibraryExW(L"iphlpapi.dll", nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32);
    const auto get_table = std::bit_cast<decltype(&::GetExtendedTcpTable)>(
        library != nullptr ? ::GetProcAddress(library, "GetExtendedTcpTable") : nullptr);
    std::vector<std::uint64_t> table;
    DWORD size = 0;
    DWORD result = ERROR_INSUFFICIENT_BUFFER;
    while (get_table != nullptr && result == ERROR_INSUFFICIENT_BUFFER) {
        table.resize(size / sizeof table[0] + 1024);
        size = static_cast<DWORD>(table.size() * sizeof table[0]);
        result = get_table(table.data(), &size, FALSE, family, TCP_TABLE_OWNER_MODULE_CONNECTIONS, 0);
    }
    return result == NO_ERROR ? table : std::vector<std::uint64_t>();
}

// A socket can outlive the process that made it, whose id may then go to a younger one.
std::optional<unsigned> user_of_maker(DWORD id, LARGE_INTEGER made) {
    const Handle process = own(::OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, id));
    FILETIME started{};
    FILETIME unused{};
    if (!process || ::GetProcessTimes(process.get(), &started, &unused, &unused, &unused) == FALSE ||
        std::bit_cast<LONGLONG>(started) > made.QuadPart) {
        return std::nullopt;
    }
    return user_of_process(process.get());
}

TcpEndpoint row_endpoint(const auto& address, DWORD port) {
    return TcpEndpoint::of(&address,
                           sizeof address == 4 ? TcpEndpoint::Family::ipv4 : TcpEndpoint::Family::ipv6,
                           ::ntohs(static_cast<u_short>(port)));
}

std::pair<TcpEndpoint, TcpEndpoint> ends_of(const MIB_TCPROW_OWNER_MODULE& row) {
    return {row_endpoint(row.dwLocalAddr, row.dwLocalPort), row_endpoint(row.dwRemoteAddr, row.dwRemotePort)};
}

std::pair<TcpEndpoint, TcpEndpoint> ends_of(const MIB_TCP6ROW_OWNER_MODULE& row) {
    return {row_endpoint(row.ucLocalAddr, row.dwLocalPort), row_endpoint(row.ucRemoteAddr, row.dwRemotePort)};
}

template <typename Table>
std::optional<unsigned> owner_in(ULONG family, const TcpEndpoint& from, const TcpEndpoint& to) {
    const std::vector<std::uint64_t> bytes = connection_table(family);
    if (bytes.empty()) {
        return std::nullopt;
    }
    const auto* table = reinterpret_cast<const Table*>(bytes.data());
    for (const auto& row : std::span(&table->table[0], table->dwNumEntries)) {
        if (ends_of(row) == std::pair(from, to)) {
            return user_of_maker(row.dwOwningPid, row.liCreateTimestamp);
        }
    }
    return std::nullopt;
}

} // namespace

std::optional<unsigned> socket_owner(const TcpEndpoint& from, const TcpEndpoint& to) {
    const auto user = owner_in<MIB_TCPTABLE_OWNER_MODULE>(AF_INET, from, to);
    return user ? user : owner_in<MIB_TCP6TABLE_OWNER_MODULE>(AF_INET6, from, to);
}

} // namespace maka::platform
