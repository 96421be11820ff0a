// The packets of git's own protocol: four hexadecimal digits for the length, and the data.
#pragma once

#include "platform/base/file.h"

#include <optional>
#include <string>
#include <string_view>

namespace maka::git {

constexpr std::string_view flush_packet = "0000";

// A pack or an archive comes in packets whose first byte is one of these.
enum class Band : char { data = 1, progress = 2, error = 3 };

// What does not fit into one packet is cut off.
std::string packet_of(std::string_view data);
// Splits `data` over as many packets as it takes.
std::string packets_in_band(Band band, std::string_view data);

// Removes the first packet, if all of it is there, and returns its data: none for a flush or a delimiter.
// Throws `bad_request` if `bytes` start with something else.
std::optional<std::string_view> take_packet(std::string_view& bytes);

// Reads the packets up to and with the next flush, and keeps what follows them in `unread`. Returns nothing
// if the input ends first.
std::optional<std::string> read_until_flush(const platform::File& input, std::string& unread);

} // namespace maka::git
