// zlib streams and CRCs of data that is in memory, by libdeflate, which is several times faster than zlib.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace maka::git {

// Loose objects are short-lived; what is in a pack is kept as it is by later repacks.
enum class Effort { loose, packed };

void append_deflated(std::string& output, std::string_view data, Effort effort);
// Nothing unless `stream` is sound and holds exactly `size` bytes. Other data may follow it: `used` gets its
// length.
std::optional<std::string> inflated(std::string_view stream, std::uint64_t size, std::size_t* used = nullptr);
std::uint32_t crc_of(std::string_view data, std::uint32_t crc_so_far = 0);

} // namespace maka::git
