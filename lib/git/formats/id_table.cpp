#include "git/formats/id_table.h"

namespace maka::git {
namespace {

// The bytes after the one that the fan-out table goes by.
std::uint64_t key_of(std::string_view id) {
    return number_at<std::uint32_t>(id.substr(1), 0);
}

} // namespace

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
    // Ids are evenly spread, so their next bytes say about where one lies, which saves most cache misses.
    constexpr int most_guesses = 5;
    const std::uint64_t key = key_of(wanted);
    std::uint64_t low_key = 0;
    std::uint64_t high_key = UINT32_MAX;
    for (int step = 0; low < high; ++step) {
        const std::uint64_t count = high - low;
        const std::uint32_t middle =
            low + static_cast<std::uint32_t>(
                      step < most_guesses ? (key - low_key) * count / (high_key - low_key + 1) : count / 2);
        const std::string_view found = raw_at(middle);
        const std::uint64_t found_key = key_of(found);
        const int order = found_key == key ? found.compare(wanted) : found_key < key ? -1 : 1;
        if (order == 0) {
            return middle;
        }
        if (order < 0) {
            low = middle + 1;
            low_key = found_key;
        } else {
            high = middle;
            high_key = found_key;
        }
    }
    return std::nullopt;
}

bool IdTable::is_ordered() const {
    std::uint32_t position = 0;
    for (std::size_t byte = 0; byte < 256; ++byte) {
        for (const auto end = number_at<std::uint32_t>(fan_out_, byte); position < end; ++position) {
            const std::string_view id = raw_at(position);
            if (static_cast<unsigned char>(id.front()) != byte ||
                (position > 0 && id < raw_at(position - 1))) {
                return false;
            }
        }
    }
    return true;
}

bool IdTable::is_repeated(const ObjectId& id) const {
    const auto position = find(id);
    return position && ((*position > 0 && raw_at(*position - 1) == id.raw()) ||
                        (*position + 1 < count_ && raw_at(*position + 1) == id.raw()));
}

} // namespace maka::git
