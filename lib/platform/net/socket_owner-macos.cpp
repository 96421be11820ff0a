// Only root may look at the sockets of other users' processes, so to anyone else those have no owner.
#include "platform/net/socket_owner.h"

#include "platform/process/process_table.h"

#include <algorithm>
#include <arpa/inet.h>
#include <libproc.h>

namespace maka::platform {
namespace {

bool is_connected(int process, int descriptor, const TcpEndpoint& from, const TcpEndpoint& to) {
    socket_fdinfo found{};
    if (::proc_pidfdinfo(process, descriptor, PROC_PIDFDSOCKETINFO, &found, sizeof found) != sizeof found ||
        found.psi.soi_kind != SOCKINFO_TCP || found.psi.soi_proto.pri_tcp.tcpsi_state < TSI_S_ESTABLISHED) {
        return false;
    }
    const in_sockinfo& ends = found.psi.soi_proto.pri_tcp.tcpsi_ini;
    const bool is_ipv4 = (ends.insi_vflag & INI_IPV4) != 0;
    const auto endpoint = [&](const auto& address, int port) {
        const void* bytes = is_ipv4 ? static_cast<const void*>(&address.ina_46.i46a_addr4) : &address.ina_6;
        return TcpEndpoint::of(bytes, is_ipv4 ? TcpEndpoint::Family::ipv4 : TcpEndpoint::Family::ipv6,
                               ntohs(static_cast<std::uint16_t>(port)));
    };
    return endpoint(ends.insi_laddr, ends.insi_lport) == from &&
           endpoint(ends.insi_faddr, ends.insi_fport) == to;
}

std::vector<proc_fdinfo> descriptors_of(int process) {
    const auto count_in = [](int bytes) {
        return static_cast<std::size_t>(std::max(bytes, 0)) / sizeof(proc_fdinfo);
    };
    const int room = ::proc_pidinfo(process, PROC_PIDLISTFDS, 0, nullptr, 0);
    std::vector<proc_fdinfo> descriptors(count_in(room));
    if (!descriptors.empty()) {
        descriptors.resize(count_in(::proc_pidinfo(process, PROC_PIDLISTFDS, 0, descriptors.data(), room)));
    }
    return descriptors;
}

} // namespace

std::optional<unsigned> socket_owner(const TcpEndpoint& from, const TcpEndpoint& to) {
    for (const int process : all_processes()) {
        for (const proc_fdinfo& open : descriptors_of(process)) {
            if (open.proc_fdtype == PROX_FDTYPE_SOCKET && is_connected(process, open.proc_fd, from, to)) {
                return process_user(process);
            }
        }
    }
    return std::nullopt;
}

} // namespace maka::platform
