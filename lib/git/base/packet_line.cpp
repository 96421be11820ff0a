#include "git/base/packet_line.h"

#include "platform/base/error.h"
#include "platform/base/text.h"

#include <boost/algorithm/hex.hpp>

#include <array>
#include <cstdint>
#include <iterator>

namespace maka::git {
namespace {

constexpr std::size_t packet_length_size = flush_packet.size();
constexpr std::size_t longest_packet_data = 65520 - packet_length_size;

void append_packet_length(std::string& packets, std::size_t data_size) {
    boost::algorithm::hex_lower(std::array{static_cast<std::uint16_t>(packet_length_size + data_size)},
                                std::back_inserter(packets));
}

} // namespace

std::string packet_of(std::string_view data) {
    data = data.substr(0, longest_packet_data);
    std::string packet;
    append_packet_length(packet, data.size());
    return packet.append(data);
}

std::string packets_in_band(Band band, std::string_view data) {
    std::string packets;
    while (!data.empty()) {
        const std::string_view piece = data.substr(0, longest_packet_data - 1);
        append_packet_length(packets, 1 + piece.size());
        packets.append(1, static_cast<char>(band)).append(piece);
        data.remove_prefix(piece.size());
    }
    return packets;
}

std::optional<std::string_view> take_packet(std::string_view& bytes) {
    if (bytes.size() < packet_length_size) {
        return std::nullopt;
    }
    const std::string_view header = bytes.substr(0, packet_length_size);
    const std::int64_t length = parse_integer(header, 16).value_or(-1);
    if (length < 0) {
        throw Error(Fault::bad_request, concat(quote(header), " does not start a packet of git's protocol"));
    }
    const std::size_t size = std::max(static_cast<std::size_t>(length), packet_length_size);
    if (bytes.size() < size) {
        return std::nullopt;
    }
    const std::string_view data = bytes.substr(packet_length_size, size - packet_length_size);
    bytes.remove_prefix(size);
    return data;
}

std::optional<std::string> read_until_flush(const platform::File& input, std::string& unread) {
    std::array<char, 65536> piece;
    for (std::size_t taken = 0;;) {
        std::string_view rest = std::string_view(unread).substr(taken);
        const bool is_flush = rest.starts_with(flush_packet);
        if (take_packet(rest)) {
            taken = unread.size() - rest.size();
        } else if (const std::size_t count = input.read_some(piece)) {
            unread.append(piece.data(), count);
        } else {
            return std::nullopt;
        }
        if (is_flush) {
            std::string packets = unread.substr(0, taken);
            unread.erase(0, taken);
            return packets;
        }
    }
}

} // namespace maka::git
