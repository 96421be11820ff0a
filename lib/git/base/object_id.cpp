#include "git/base/object_id.h"

#include "platform/base/text.h"

namespace maka::git {
namespace {

constexpr std::string_view hex_digits = "0123456789abcdef";
constexpr unsigned not_a_digit = 0x80;

constexpr std::array<std::uint8_t, 256> digit_values = [] {
    std::array<std::uint8_t, 256> values{};
    values.fill(not_a_digit);
    for (std::size_t value = 0; value < hex_digits.size(); ++value) {
        values[static_cast<unsigned char>(hex_digits[value])] = static_cast<std::uint8_t>(value);
        values[static_cast<unsigned char>("0123456789ABCDEF"[value])] = static_cast<std::uint8_t>(value);
    }
    return values;
}();

} // namespace

std::string_view name_of(HashAlgorithm hash) {
    return hash == HashAlgorithm::sha1 ? "sha1" : "sha256";
}

std::optional<HashAlgorithm> hash_named(std::string_view name) {
    for (const HashAlgorithm hash : {HashAlgorithm::sha1, HashAlgorithm::sha256}) {
        if (name == name_of(hash)) {
            return hash;
        }
    }
    return std::nullopt;
}

std::optional<ObjectId> ObjectId::parse(std::string_view hex, HashAlgorithm hash) {
    if (hex.size() != hex_size(hash)) {
        return std::nullopt;
    }
    ObjectId id(hash);
    unsigned all_bits = 0;
    for (std::size_t index = 0; index < raw_size(hash); ++index) {
        const unsigned high = digit_values[static_cast<unsigned char>(hex[2 * index])];
        const unsigned low = digit_values[static_cast<unsigned char>(hex[2 * index + 1])];
        all_bits |= high | low;
        id.bytes_[index] = static_cast<char>(high << 4U | low);
    }
    return (all_bits & not_a_digit) == 0 ? std::optional(id) : std::nullopt;
}

std::string ObjectId::hex() const {
    std::string text;
    append_hex(text);
    return text;
}

void ObjectId::append_hex(std::string& text) const {
    std::array<char, hex_size(HashAlgorithm::sha256)> hex{};
    for (std::size_t index = 0; index < raw_size(hash_); ++index) {
        const auto byte = static_cast<unsigned char>(bytes_[index]);
        hex[2 * index] = hex_digits[byte >> 4U];
        hex[2 * index + 1] = hex_digits[byte & 15U];
    }
    text.append(hex.data(), hex_size(hash_));
}

std::vector<ObjectId> ids_between(char separator, std::string_view text, HashAlgorithm hash) {
    std::vector<ObjectId> ids;
    for (const std::string_view word : split(text, separator)) {
        if (const auto id = ObjectId::parse(word, hash)) {
            ids.push_back(*id);
        }
    }
    return ids;
}

} // namespace maka::git
