#include "git/formats/delta.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <vector>

namespace maka::git {
namespace {

constexpr std::size_t block_size = 16;

void append_size(std::string& delta, std::size_t size) {
    for (; size >= 0x80; size >>= 7U) {
        delta += static_cast<char>(size | 0x80U);
    }
    delta += static_cast<char>(size);
}

void append_insert(std::string& delta, std::string_view text) {
    while (!text.empty()) {
        const std::string_view piece = text.substr(0, 0x7f);
        delta += static_cast<char>(piece.size());
        delta += piece;
        text.remove_prefix(piece.size());
    }
}

void append_copy(std::string& delta, std::uint64_t offset, std::uint64_t size) {
    while (size > 0) {
        const std::uint64_t piece = std::min<std::uint64_t>(size, 0xffff);
        // Four bytes of offset and two of size; the command's bits say which are not zero.
        const std::uint64_t fields = offset | piece << 32U;
        const std::size_t command_at = delta.size();
        unsigned command = 0x80;
        delta += '\0';
        for (unsigned index = 0; index < 6; ++index) {
            if (const auto byte = static_cast<char>(fields >> (8 * index)); byte != 0) {
                command |= 1U << index;
                delta += byte;
            }
        }
        delta[command_at] = static_cast<char>(command);
        offset += piece;
        size -= piece;
    }
}

std::size_t shared_prefix(std::string_view left, std::string_view right) {
    constexpr std::size_t stride = 64;
    const std::size_t limit = std::min(left.size(), right.size());
    std::size_t size = 0;
    while (size + stride <= limit && std::memcmp(&left[size], &right[size], stride) == 0) {
        size += stride;
    }
    while (size < limit && left[size] == right[size]) {
        ++size;
    }
    return size;
}

std::size_t shared_suffix(std::string_view left, std::string_view right) {
    return static_cast<std::size_t>(
        std::mismatch(left.rbegin(), left.rend(), right.rbegin(), right.rend()).first - left.rbegin());
}

// Where in the base each block of it lies, by the block's hash.
class BlockIndex {
public:
    BlockIndex(std::string_view base, std::size_t start, std::size_t end)
        : slots_(std::bit_ceil((end - start) / block_size * 2 + 1)) {
        for (; start + block_size <= end; start += block_size) {
            slots_[slot_of(&base[start])] = static_cast<std::uint32_t>(start);
        }
    }

    // The result is only a guess, so the caller must compare the bytes.
    [[nodiscard]] std::size_t find(const char* block) const { return slots_[slot_of(block)]; }

private:
    [[nodiscard]] std::size_t slot_of(const char* block) const {
        std::uint64_t first = 0;
        std::uint64_t second = 0;
        std::memcpy(&first, block, sizeof first);
        std::memcpy(&second, block + sizeof first, sizeof second);
        constexpr std::uint64_t scrambler = 0x9e3779b97f4a7c15;
        return (std::rotl(first * scrambler, 31) + second) * scrambler >> 36U & (slots_.size() - 1);
    }

    std::vector<std::uint32_t> slots_;
};

std::optional<std::uint64_t> take_size(std::string_view& delta) {
    std::uint64_t size = 0;
    for (unsigned shift = 0; shift < 63 && !delta.empty(); shift += 7) {
        const std::uint64_t byte = static_cast<unsigned char>(delta.front());
        delta.remove_prefix(1);
        size |= (byte & 0x7fU) << shift;
        if (byte < 0x80) {
            return size;
        }
    }
    return std::nullopt;
}

} // namespace

std::uint64_t target_size_of(std::string_view delta) {
    take_size(delta);
    return take_size(delta).value_or(0);
}

bool apply_delta(std::string_view base, std::string_view delta, std::size_t most, std::string& target,
                 std::vector<DeltaCopy>& copies) {
    target.clear();
    copies.clear();
    constexpr std::size_t shortest_that_git_takes = 4;
    const auto size = delta.size() >= shortest_that_git_takes && take_size(delta) == base.size()
                          ? take_size(delta)
                          : std::nullopt;
    if (!size || *size > most) {
        return false;
    }
    // The stated size is not verified yet.
    target.reserve(std::min<std::uint64_t>(*size, 2 * base.size() + delta.size()));
    while (!delta.empty()) {
        const unsigned command = static_cast<unsigned char>(delta.front());
        delta.remove_prefix(1);
        const bool is_copy = command >= 0x80;
        const auto operands = is_copy ? static_cast<unsigned>(std::popcount(command)) - 1 : command;
        if (command == 0 || operands > delta.size()) {
            return false;
        }
        std::string_view bytes = delta.substr(0, operands);
        delta.remove_prefix(operands);
        if (is_copy) {
            std::uint64_t fields = 0;
            for (unsigned index = 0, used = 0; index < 7; ++index) {
                if ((command >> index & 1U) != 0) {
                    fields |= std::uint64_t{static_cast<unsigned char>(bytes[used++])} << (8 * index);
                }
            }
            const DeltaCopy copy{fields & 0xffffffffU, target.size(),
                                 fields >> 32U == 0 ? 0x10000 : fields >> 32U};
            if (copy.from + copy.size > base.size()) {
                return false;
            }
            bytes = base.substr(copy.from, copy.size);
            copies.push_back(copy);
        }
        if (bytes.size() > *size - target.size()) {
            return false;
        }
        target += bytes;
    }
    return target.size() == *size;
}

std::optional<std::string> make_delta(std::string_view base, std::string_view target) {
    const std::size_t limit = target.size() / 2;
    const std::size_t prefix = shared_prefix(base, target);
    const std::size_t suffix = shared_suffix(base.substr(prefix), target.substr(prefix));
    std::string delta;
    append_size(delta, base.size());
    append_size(delta, target.size());
    append_copy(delta, 0, prefix);

    const BlockIndex blocks(base, prefix, base.size() - suffix);
    std::string_view rest = target.substr(prefix, target.size() - suffix - prefix);
    for (std::size_t unmatched = 0; unmatched + block_size <= rest.size();) {
        if (delta.size() + unmatched >= limit) {
            return std::nullopt;
        }
        const std::size_t source = blocks.find(&rest[unmatched]);
        const std::size_t ahead = shared_prefix(base.substr(source), rest.substr(unmatched));
        if (ahead < block_size) {
            ++unmatched;
            continue;
        }
        const std::size_t behind = shared_suffix(base.substr(0, source), rest.substr(0, unmatched));
        append_insert(delta, rest.substr(0, unmatched - behind));
        append_copy(delta, source - behind, behind + ahead);
        rest.remove_prefix(unmatched + ahead);
        unmatched = 0;
    }
    append_insert(delta, rest);
    append_copy(delta, base.size() - suffix, suffix);
    return delta.size() < limit ? std::optional(std::move(delta)) : std::nullopt;
}

} // namespace maka::git
