#include "git/pack.h"

#include "platform/error.h"
#include "platform/text.h"

#include <algorithm>
#include <bit>

namespace maka::git {

std::unique_ptr<Pack> Pack::open(const std::string& stem, HashAlgorithm hash) {
    auto index = platform::MappedFile::open(stem + ".idx");
    auto data = index ? platform::MappedFile::open(stem + ".pack") : std::nullopt;
    return index && data ? std::make_unique<Pack>(stem, hash, std::move(*data), std::move(*index)) : nullptr;
}

Pack::Pack(std::string stem, HashAlgorithm hash, platform::MappedFile data, platform::MappedFile index)
    : stem_(std::move(stem)), hash_(hash), data_(std::move(data)), index_(std::move(index)) {
    const auto unknown = [&] {
        return Error(Fault::unknown_format,
                     concat(quote(stem_), " is not a pack with a matching version 2 index"));
    };
    const std::size_t id_size = raw_size(hash);
    const std::string_view pack = data_.bytes();
    std::string_view tables = index_.bytes();
    if (!take_prefix(tables, index_signature) || tables.size() < IdTable::fan_out_size + 2 * id_size ||
        !pack.starts_with(pack_signature) || pack.size() < pack_header_size + id_size) {
        throw unknown();
    }
    entries_end_ = pack.size() - id_size;
    const std::string_view recorded_checksum = tables.substr(tables.size() - 2 * id_size, id_size);
    tables.remove_suffix(2 * id_size);
    const auto ids = IdTable::over(tables, tables.substr(IdTable::fan_out_size), hash);
    tables.remove_prefix(IdTable::fan_out_size);
    const std::size_t count = number_at<std::uint32_t>(pack, 2);
    const std::size_t column_size = count * sizeof(std::uint32_t);
    if (!ids || ids->count() != count || tables.size() < count * id_size + 2 * column_size ||
        recorded_checksum != checksum().raw()) {
        throw unknown();
    }
    ids_ = *ids;
    crcs_ = tables.substr(count * id_size);
    offsets_ = crcs_.substr(column_size);
    large_offsets_ = offsets_.substr(column_size);
}

ObjectId Pack::checksum() const {
    return ObjectId::from_raw(&data_.bytes()[entries_end_], hash_);
}

std::uint64_t Pack::offset_at(std::uint32_t position) const {
    std::uint64_t offset = number_at<std::uint32_t>(offsets_, position);
    if ((offset & large_offset_flag) != 0) {
        const std::uint64_t slot = offset ^ large_offset_flag;
        offset =
            slot < large_offsets_.size() / sizeof offset ? number_at<std::uint64_t>(large_offsets_, slot) : 0;
    }
    if (offset < pack_header_size || offset >= entries_end_) {
        damaged("has an index that points outside it");
    }
    return offset;
}

PackEntry Pack::entry_at(std::uint64_t offset) const {
    constexpr std::size_t longest_number = 9;
    const auto malformed = [&] { damaged(concat("has a malformed entry at byte ", offset)); };
    std::string_view rest =
        data_.bytes().substr(offset, std::min<std::uint64_t>(entries_end_ - offset, 2 * longest_number));
    std::uint64_t byte = 0;
    const auto next_digit = [&] {
        if (rest.empty()) {
            malformed();
        }
        byte = static_cast<unsigned char>(rest.front());
        rest.remove_prefix(1);
        return byte & 0x7fU;
    };
    const auto has_more = [&] { return (byte & 0x80U) != 0; };

    PackEntry entry{.size = next_digit() & 0xfU};
    const std::uint64_t code = byte >> 4U & 7U;
    for (unsigned shift = 4; has_more() && shift < 60; shift += 7) {
        entry.size |= next_digit() << shift;
    }
    if (has_more() || code == 0 || code == 5) {
        malformed();
    }
    if (code == offset_delta_code) {
        std::uint64_t distance = next_digit();
        while (has_more() && distance < offset) {
            distance = (distance + 1) << 7U;
            distance |= next_digit();
        }
        if (distance == 0 || distance > offset - pack_header_size) {
            malformed();
        }
        entry.base_offset = offset - distance;
    }
    entry.data_offset = static_cast<std::uint64_t>(rest.data() - data_.bytes().data());
    if (code == id_delta_code) {
        entry.base_id =
            ObjectId::from_raw(rest.data(), hash_); // The checksum that follows keeps this in bounds.
        entry.data_offset += raw_size(hash_);
    } else if (code != offset_delta_code) {
        entry.type = static_cast<ObjectType>(code);
    }
    if (entry.data_offset >= entries_end_) {
        malformed();
    }
    return entry;
}

std::vector<PackEntry> Pack::chain_at(std::uint64_t offset) const {
    std::vector<PackEntry> chain{entry_at(offset)};
    for (std::uint64_t landmark = 0; !chain.back().type; chain.push_back(entry_at(offset))) {
        // Brent's way to find a circle.
        landmark = std::has_single_bit(chain.size()) ? offset : landmark;
        const PackEntry& delta = chain.back();
        const auto base = delta.base_id ? ids_.find(*delta.base_id) : std::nullopt;
        offset = base ? offset_at(*base) : delta.base_offset.value_or(landmark);
        if (offset == landmark) {
            damaged("has a delta with no base");
        }
    }
    return chain;
}

std::vector<std::uint64_t> Pack::ends_of(std::span<const std::uint64_t> offsets) const {
    std::vector<std::uint64_t> ends(offsets.size(), entries_end_);
    for (std::uint32_t position = 0; position < ids_.count(); ++position) {
        const std::uint64_t start = offset_at(position);
        if (const auto next = std::ranges::lower_bound(offsets, start); next != offsets.begin()) {
            std::uint64_t& end = ends[static_cast<std::size_t>(next - offsets.begin()) - 1];
            end = std::min(end, start);
        }
    }
    return ends;
}

void Pack::start_verifying(const std::atomic<bool>& stop) const {
    constexpr std::size_t step = 1U << 20U;
    for (; !stop && hashed_size_ + step <= entries_end_; hashed_size_ += step) {
        hashed_.add(data_.bytes().substr(hashed_size_, step));
    }
}

void Pack::verify() const {
    if (Hasher(hashed_).add(data_.bytes().substr(hashed_size_, entries_end_ - hashed_size_)).finish() !=
        checksum()) {
        damaged("does not match its checksum");
    }
    if (!ends_with_own_checksum(index_.bytes(), hash_)) {
        damaged("has an index that does not match its checksum");
    }
}

void Pack::damaged(std::string_view problem) const {
    throw Error(Fault::damaged_object, concat(quote(stem_ + ".pack"), " ", problem),
                "run 'git fsck' in that repository, and restore the pack from another copy");
}

} // namespace maka::git
