// The sorted table of ids, led by a fan-out table, that pack indexes and commit-graphs share.
#pragma once

#include "git/base/object_id.h"

#include <boost/endian/conversion.hpp>

#include <optional>
#include <string_view>

namespace maka::git {

// The `index`th of the big-endian numbers in `table`, which must be long enough.
template <typename Number>
Number number_at(std::string_view table, std::size_t index) {
    Number number = 0;
    std::memcpy(&number, &table[index * sizeof number], sizeof number);
    return boost::endian::big_to_native(number);
}

template <typename Number>
void append_number(std::string& bytes, Number number) {
    boost::endian::native_to_big_inplace(number);
    bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

class IdTable {
public:
    static constexpr std::size_t fan_out_size = 256 * sizeof(std::uint32_t);

    IdTable() = default;
    // `ids` may be followed by other data. Returns nothing if the two tables do not fit together.
    static std::optional<IdTable> over(std::string_view fan_out, std::string_view ids, HashAlgorithm hash);

    [[nodiscard]] std::uint32_t count() const { return count_; }
    [[nodiscard]] std::optional<std::uint32_t> find(const ObjectId& id) const;
    // A pack may hold an object twice, and then `find` gives either position.
    [[nodiscard]] bool is_repeated(const ObjectId& id) const;
    // Whether the ids ascend, and the fan-out table counts them rightly.
    [[nodiscard]] bool is_ordered() const;
    [[nodiscard]] std::string_view raw_at(std::uint32_t position) const {
        return {&ids_[position * raw_size(hash_)], raw_size(hash_)};
    }
    [[nodiscard]] ObjectId at(std::uint32_t position) const {
        return ObjectId::from_raw(raw_at(position).data(), hash_);
    }

private:
    std::string_view fan_out_;
    std::string_view ids_;
    HashAlgorithm hash_ = HashAlgorithm::sha1;
    std::uint32_t count_ = 0;
};

} // namespace maka::git
