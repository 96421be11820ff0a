#include "platform/net/socket_owner.h"

#include <algorithm>
#include <cstring>

namespace maka::platform {
namespace {

constexpr std::array<unsigned char, 12> ipv4_prefix = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

} // namespace

TcpEndpoint TcpEndpoint::of(const void* bytes, Family family, std::uint16_t port) {
    TcpEndpoint endpoint{{}, port};
    std::ranges::copy(ipv4_prefix, endpoint.address.begin());
    const std::size_t start = family == Family::ipv4 ? ipv4_prefix.size() : 0;
    std::memcpy(endpoint.address.data() + start, bytes, endpoint.address.size() - start);
    return endpoint;
}

bool TcpEndpoint::is_ipv4() const {
    return std::equal(ipv4_prefix.begin(), ipv4_prefix.end(), address.begin());
}

} // namespace maka::platform
