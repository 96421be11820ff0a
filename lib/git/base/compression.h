// zlib streams and CRCs of data that is in memory, by libdeflate, which is several times faster than zlib.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace maka::git {

// Loose objects are short-lived; what is in a pack is kept as it is by later repacks.
enum class Effort { loose, packed };

void append_deflated(std::string& output, std::string_view data, Effort effort);
// Returns the data, or nothing unless `stream` is sound and holds exactly `size` bytes. Other data may follow
// it.
std::optional<std::string> inflated(std::string_view stream, std::uint64_t size);
// Like `inflated`, but reuses the memory of `data`, and returns the stream's length.
std::optional<std::size_t> inflate_into(std::string& data, std::string_view stream, std::uint64_t size);
// Inflates data that is too large to hold, with zlib. Returns whether all of `stream` is one sound stream of
// `size` bytes.
bool inflate_in_pieces(std::string_view stream, std::uint64_t size,
                       const std::function<void(std::string_view)>& take);
std::uint32_t crc_of(std::string_view data, std::uint32_t crc_so_far = 0);

} // namespace maka::git
