#include "git/packs/pack.h"

#include "git/base/compression.h"
#include "git/formats/delta.h"
#include "git/packs/pack_verifier.h"
#include "platform/base/error.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#include <algorithm>
#include <bit>
#include <utility>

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
    verifier_ = std::make_unique<PackVerifier>(*this);
}

Pack::~Pack() = default;

ObjectId Pack::checksum() const {
    return ObjectId::from_raw(&data_.bytes()[entries_end_], hash_);
}

ObjectId Pack::index_checksum() const {
    return ObjectId::from_raw(&index_.bytes()[index_.bytes().size() - raw_size(hash_)], hash_);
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

std::optional<std::uint64_t> Pack::base_of(const PackEntry& entry) const {
    const auto position = entry.base_id ? ids_.find(*entry.base_id) : std::nullopt;
    return position ? offset_at(*position) : entry.base_offset;
}

std::vector<PackEntry> Pack::chain_at(std::uint64_t offset) const {
    std::vector<PackEntry> chain{entry_at(offset)};
    for (std::uint64_t landmark = 0; !chain.back().type; chain.push_back(entry_at(offset))) {
        // Brent's way to find a circle.
        landmark = std::has_single_bit(chain.size()) ? offset : landmark;
        offset = base_of(chain.back()).value_or(landmark);
        if (offset == landmark) {
            damaged("has a delta with no base");
        }
    }
    return chain;
}

std::optional<Object> Pack::rebuild(const std::vector<PackEntry>& chain) const {
    Object object{chain.back().type.value_or(ObjectType::blob), {}};
    std::vector<DeltaCopy> copies;
    for (auto entry = chain.rbegin(); entry != chain.rend(); ++entry) {
        std::optional<std::string> data = inflated(data_.bytes().substr(entry->data_offset), entry->size);
        if (!data) {
            return std::nullopt;
        }
        const std::string base = std::exchange(object.data, {});
        if (entry->type) {
            object.data = std::move(*data);
        } else if (!apply_delta(base, *data, SIZE_MAX, object.data, copies)) {
            return std::nullopt;
        }
    }
    return object;
}

std::vector<PackExtent> Pack::extents_at(std::span<const std::uint64_t> offsets) const {
    std::vector<PackExtent> extents(offsets.size(), {std::nullopt, entries_end_});
    // By the high bits of an offset, the first of `offsets` that is not below it. It shortens each search.
    const auto shift = static_cast<unsigned>(std::bit_width(entries_end_ / (4 * offsets.size() + 1)));
    std::vector<std::size_t> firsts((entries_end_ >> shift) + 2);
    for (std::size_t bucket = 0, first = 0; bucket < firsts.size(); firsts[bucket++] = first) {
        while (first < offsets.size() && offsets[first] >> shift < bucket) {
            ++first;
        }
    }
    for (std::uint32_t position = 0; position < ids_.count(); ++position) {
        const std::uint64_t start = offset_at(position);
        const std::size_t first = firsts[start >> shift];
        const auto near = offsets.subspan(first, firsts[(start >> shift) + 1] - first);
        const std::size_t next =
            first + static_cast<std::size_t>(std::ranges::lower_bound(near, start) - near.begin());
        if (next < offsets.size() && offsets[next] == start) {
            extents[next].position = position;
        }
        if (next > 0) {
            extents[next - 1].end = std::min(extents[next - 1].end, start);
        }
    }
    return extents;
}

void Pack::expect_regular_index() const {
    std::uint64_t first = entries_end_;
    std::size_t large_count = 0;
    for (std::uint32_t position = 0; position < ids_.count(); ++position) {
        first = std::min(first, offset_at(position));
        large_count += (number_at<std::uint32_t>(offsets_, position) & large_offset_flag) != 0 ? 1U : 0U;
    }
    if (first != pack_header_size || large_offsets_.size() != large_count * sizeof first ||
        !ids_.is_ordered()) {
        damaged("has a malformed index");
    }
}

void Pack::damaged(std::string_view problem) const {
    throw Error(Fault::damaged_object, concat(quote(stem_ + ".pack"), " ", problem),
                "run 'git fsck' in that repository, and restore the pack from another copy");
}

void Pack::damaged_copy(const ObjectId& id) const {
    damaged(concat("holds a damaged copy of object ", id.hex()));
}

std::vector<std::string> list_pack_stems(const std::string& object_dir) {
    const std::string home = platform::join(object_dir, "pack");
    std::vector<std::string> stems;
    for (const auto& [name, kind] : platform::list_directory(home)) {
        // Files that start with a dot or `tmp_` are still being written.
        if (name.ends_with(".idx") && !name.starts_with('.') && !name.starts_with("tmp_") &&
            kind != platform::FileKind::directory) {
            stems.push_back(platform::join(home, name.substr(0, name.rfind('.'))));
        }
    }
    return stems;
}

bool is_forbidden_pack(const std::string& stem) {
    return std::ranges::any_of(std::array{".idx", ".pack"}, [&](const char* extension) {
        return platform::check_access(stem + extension, platform::Access::read) ==
               std::errc::permission_denied;
    });
}

} // namespace maka::git
