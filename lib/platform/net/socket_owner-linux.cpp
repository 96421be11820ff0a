#include "platform/net/socket_owner.h"

#include "platform/base/file.h"
#include "platform/base/posix.h"
#include "platform/base/text.h"

#include <arpa/inet.h>
#include <cstring>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <sys/socket.h>

namespace maka::platform {
namespace {

struct SocketEntry {
    TcpEndpoint from;
    TcpEndpoint to;
    unsigned user = 0;
    // Zero once no process has the socket open. The user is then given as root.
    std::int64_t inode = 0;
};

// One look-up, however many sockets there are. The kernel may answer with a listening socket instead.
std::optional<SocketEntry> entry_by_netlink(const TcpEndpoint& from, const TcpEndpoint& to) {
    const File link(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG), "netlink");
    struct {
        nlmsghdr header;
        inet_diag_req_v2 body;
    } request{};
    request.header.nlmsg_len = sizeof request;
    request.header.nlmsg_type = SOCK_DIAG_BY_FAMILY;
    request.header.nlmsg_flags = NLM_F_REQUEST;
    request.body.sdiag_family = from.is_ipv4() ? AF_INET : AF_INET6;
    request.body.sdiag_protocol = IPPROTO_TCP;
    inet_diag_sockid& wanted = request.body.id;
    const std::size_t start = from.is_ipv4() ? 12 : 0;
    std::memcpy(wanted.idiag_src, from.address.data() + start, from.address.size() - start);
    std::memcpy(wanted.idiag_dst, to.address.data() + start, to.address.size() - start);
    wanted.idiag_sport = htons(from.port);
    wanted.idiag_dport = htons(to.port);
    wanted.idiag_cookie[0] = wanted.idiag_cookie[1] = INET_DIAG_NOCOOKIE;

    struct {
        nlmsghdr header;
        inet_diag_msg body;
    } answer{};
    // Once connected to the kernel, the socket takes no message from anyone else.
    sockaddr_nl kernel{};
    kernel.nl_family = AF_NETLINK;
    if (::connect(link.descriptor(), reinterpret_cast<const sockaddr*>(&kernel), sizeof kernel) < 0 ||
        ::send(link.descriptor(), &request, sizeof request, 0) < 0 ||
        ::recv(link.descriptor(), &answer, sizeof answer, MSG_DONTWAIT) != sizeof answer ||
        answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY) {
        return std::nullopt;
    }
    const inet_diag_sockid& found = answer.body.id;
    const auto address_family =
        answer.body.idiag_family == AF_INET ? TcpEndpoint::Family::ipv4 : TcpEndpoint::Family::ipv6;
    return SocketEntry{TcpEndpoint::of(found.idiag_src, address_family, ntohs(found.idiag_sport)),
                       TcpEndpoint::of(found.idiag_dst, address_family, ntohs(found.idiag_dport)),
                       answer.body.idiag_uid, answer.body.idiag_inode};
}

std::vector<std::string_view> fields_of(std::string_view line) {
    std::vector<std::string_view> fields = split(trim(line), ' ');
    std::erase(fields, "");
    return fields;
}

// Such as `0100007F:1F90`: each four bytes of the address as a number in this machine's order, and the port.
TcpEndpoint listed_endpoint(std::string_view text) {
    constexpr std::size_t digits = 8;
    const std::string_view address = take_until(text, ':');
    std::array<std::uint32_t, 4> words{};
    for (std::size_t index = 0; index < words.size() && index * digits < address.size(); ++index) {
        words[index] =
            static_cast<std::uint32_t>(parse_integer(address.substr(index * digits, digits), 16).value_or(0));
    }
    return TcpEndpoint::of(words.data(),
                           address.size() == digits ? TcpEndpoint::Family::ipv4 : TcpEndpoint::Family::ipv6,
                           static_cast<std::uint16_t>(parse_integer(text, 16).value_or(0)));
}

// For kernels and sandboxes without that look-up.
std::optional<SocketEntry> entry_by_table(const TcpEndpoint& from, const TcpEndpoint& to) {
    constexpr std::size_t user_field = 7;
    constexpr std::size_t inode_field = 9;
    for (const char* path : {"/proc/net/tcp", "/proc/net/tcp6"}) {
        const std::string table = read_file(path).value_or("");
        for (const std::string_view line : split(table, '\n')) {
            const std::vector<std::string_view> fields = fields_of(line);
            const auto user = fields.size() > inode_field ? parse_integer(fields[user_field]) : std::nullopt;
            if (user && listed_endpoint(fields[1]) == from && listed_endpoint(fields[2]) == to) {
                return SocketEntry{from, to, static_cast<unsigned>(*user),
                                   parse_integer(fields[inode_field]).value_or(0)};
            }
        }
    }
    return std::nullopt;
}

// In a user namespace, one number stands for all the users that have none there.
bool may_be_unmapped(unsigned user) {
    constexpr std::int64_t usual_overflow_user = 65534;
    const std::string overflow_user = read_file("/proc/sys/kernel/overflowuid").value_or("");
    if (user != parse_integer(trim(overflow_user)).value_or(usual_overflow_user)) {
        return false;
    }
    const std::string whole_map = "0 0 4294967295";
    const std::string map = read_file("/proc/self/uid_map").value_or(whole_map);
    return fields_of(map) != fields_of(whole_map);
}

} // namespace

std::optional<unsigned> socket_owner(const TcpEndpoint& from, const TcpEndpoint& to) {
    std::optional<SocketEntry> entry = entry_by_netlink(from, to);
    if (!entry) {
        entry = entry_by_table(from, to);
    }
    if (!entry || entry->from != from || entry->to != to || entry->inode == 0 ||
        may_be_unmapped(entry->user)) {
        return std::nullopt;
    }
    return entry->user;
}

} // namespace maka::platform
