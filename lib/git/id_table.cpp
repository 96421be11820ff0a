#include "git/id_table.h"

namespace maka::git {

std::optional<IdTable> IdTable::over(std::string_view fan_out, std::string_view ids, HashAlgorithm hash) {
    if (fan_out.size() < fan_out_size) {
        return std::nullopt;
    }
    IdTable table;
    for (std::size_t byte = 0; byte < 256; ++byte) {
        const auto count = number_at<std::uint32_t>(fan_out, byte);
        if (count < table.count_) {
            return std::nullopt;
        }
        table.count_ = count;
    }
    table.fan_out_ = fan_out;
    table.ids_ = ids;
    table.hash_ = hash;
    return ids.size() / raw_size(hash) >= table.count_ ? std::optional(table) : std::nullopt;
}

std::optional<std::uint32_t> IdTable::find(const ObjectId& id) const {
    if (count_ == 0) {
        return std::nullopt;
    }
    const std::string_view wanted = id.raw();
    const auto first_byte = static_cast<unsigned char>(wanted.front());
    std::uint32_t low = first_byte == 0 ? 0 : number_at<std::uint32_t>(fan_out_, first_byte - 1U);
    auto high = number_at<std::uint32_t>(fan_out_, first_byte);
    while (low < high) {
        const std::uint32_t middle = low + (high - low) / 2;
        const int order = std::memcmp(&ids_[middle * wanted.size()], wanted.data(), wanted.size());
        if (order == 0) {
            return middle;
        }
        if (order < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return std::nullopt;
}

} // namespace maka::git
