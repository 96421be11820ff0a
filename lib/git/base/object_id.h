// Object ids, and the hash algorithms that make them.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace maka::git {

// The value is the size of an id in bytes.
enum class HashAlgorithm : std::uint8_t { sha1 = 20, sha256 = 32 };

constexpr std::size_t raw_size(HashAlgorithm hash) {
    return static_cast<std::size_t>(hash);
}

constexpr std::size_t hex_size(HashAlgorithm hash) {
    return 2 * raw_size(hash);
}

std::string_view name_of(HashAlgorithm hash);
std::optional<HashAlgorithm> hash_named(std::string_view name);

class ObjectId {
public:
    // All zeros, which git's protocols and reflogs write for "no object".
    explicit ObjectId(HashAlgorithm hash = HashAlgorithm::sha1) : hash_(hash) {}

    // Returns nothing unless `hex` is exactly one id.
    static std::optional<ObjectId> parse(std::string_view hex, HashAlgorithm hash);
    static ObjectId from_raw(const void* bytes, HashAlgorithm hash) {
        ObjectId id(hash);
        std::memcpy(id.bytes_.data(), bytes, raw_size(hash));
        return id;
    }

    [[nodiscard]] std::string_view raw() const { return {bytes_.data(), raw_size(hash_)}; }
    [[nodiscard]] std::string hex() const;
    void append_hex(std::string& text) const;
    [[nodiscard]] HashAlgorithm hash() const { return hash_; }
    [[nodiscard]] bool is_zero() const { return *this == ObjectId(hash_); }

    bool operator==(const ObjectId&) const = default;
    std::strong_ordering operator<=>(const ObjectId& other) const { return raw() <=> other.raw(); }

    // For Boost's hash tables. An id is already evenly spread.
    friend std::size_t hash_value(const ObjectId& id) {
        std::size_t value = 0;
        std::memcpy(&value, id.bytes_.data(), sizeof value);
        return value;
    }

private:
    std::array<char, raw_size(HashAlgorithm::sha256)> bytes_{};
    HashAlgorithm hash_;
};

// Words that are not ids are passed over.
std::vector<ObjectId> ids_between(char separator, std::string_view text, HashAlgorithm hash);

// What a ref holds: an object, or nothing because there is no such ref.
using RefValue = std::optional<ObjectId>;

inline RefValue unless_zero(const ObjectId& id) {
    return id.is_zero() ? RefValue() : id;
}

} // namespace maka::git
