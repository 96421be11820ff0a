// Git's delta encoding. libgit2 keeps its encoder and decoder private.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace maka::git {

// Returns a delta only if it is less than half the size of `target`. Neither input may reach 4 GiB.
std::optional<std::string> make_delta(std::string_view base, std::string_view target);

// Bytes that a delta takes from its base.
struct DeltaCopy {
    std::size_t from;
    std::size_t to;
    std::size_t size;
};

// The size that the delta says it makes, or zero if the delta is malformed.
std::uint64_t target_size_of(std::string_view delta);

// Replaces `target` and `copies`. False if the delta is malformed, or makes more than `most` bytes.
bool apply_delta(std::string_view base, std::string_view delta, std::size_t most, std::string& target,
                 std::vector<DeltaCopy>& copies);

} // namespace maka::git
