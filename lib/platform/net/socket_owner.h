// Which user is at the other end of a TCP connection on loopback.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace maka::platform {

struct TcpEndpoint {
    // IPv6, in network order. An IPv4 address is given as ::ffff:a.b.c.d.
    std::array<unsigned char, 16> address{};
    std::uint16_t port = 0;

    enum class Family { ipv4, ipv6 };

    // `bytes` points to the four bytes of an IPv4 address, or the sixteen of an IPv6 one.
    static TcpEndpoint of(const void* bytes, Family family, std::uint16_t port);
    [[nodiscard]] bool is_ipv4() const;
    bool operator==(const TcpEndpoint&) const = default;
};

// The user, as `current_user` numbers them, who made the socket that is connected from `from` to `to`.
// Returns nothing unless that is certain: no process may have the socket open any more, or the system may not
// tell. May throw `io_error`.
//
// A server gives its peer as `from`. It must check afterwards that its connection still stands, or the
// answer may be about a later one from the same port.
std::optional<unsigned> socket_owner(const TcpEndpoint& from, const TcpEndpoint& to);

} // namespace maka::platform
