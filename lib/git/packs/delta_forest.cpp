#include "git/packs/delta_forest.h"

#include "git/base/compression.h"
#include "git/base/damage.h"
#include "platform/base/heartbeat.h"
#include "platform/base/parallel.h"
#include "platform/base/text.h"

#include <boost/sort/spreadsort/integer_sort.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>
#include <utility>

namespace maka::git {

DeltaForest::DeltaForest(const Pack& pack) : pack_(&pack) {
    list_all();
    read_headers();
    arrange();
}

DeltaForest::DeltaForest(const Pack& pack, std::span<const std::uint32_t> positions) : pack_(&pack) {
    // From this share on, sorting the whole index is quicker than following each chain.
    constexpr std::size_t share_worth_sorting_all = 16;
    if (positions.size() * share_worth_sorting_all >= pack.ids().count()) {
        list_all();
    } else {
        list_with_bases(positions);
    }
    read_headers();
    arrange();
}

void DeltaForest::select(std::span<const std::uint32_t> positions) {
    std::vector<bool> is_selected(pack_->ids().count());
    for (const std::uint32_t position : positions) {
        is_selected[position] = true;
    }
    for (Entry& entry : entries_) {
        entry.is_selected = is_selected[entry.position];
        entry.is_needed = false;
    }
    for (Rank selected = 0; selected < entries_.size(); ++selected) {
        for (Rank rank = entries_[selected].is_selected ? selected : none;
             rank != none && !entries_[rank].is_needed; rank = entries_[rank].base) {
            entries_[rank].is_needed = true;
        }
    }
}

void DeltaForest::list_all() {
    const std::uint32_t count = pack_->ids().count();
    // Both halves in one number, since that sorts fastest.
    const auto position_bits = static_cast<unsigned>(std::bit_width(count));
    if (static_cast<unsigned>(std::bit_width(pack_->entries_end())) + position_bits > 64) {
        throw Error(Fault::unknown_format, concat(quote(pack_->stem()), " is too large to scan"));
    }
    std::vector<std::uint64_t> keys(count);
    for (std::uint32_t position = 0; position < count; ++position) {
        keys[position] = pack_->offset_at(position) << position_bits | position;
    }
    boost::sort::spreadsort::integer_sort(keys.begin(), keys.end());
    entries_.reserve(count);
    for (Rank rank = 0; rank < count; ++rank) {
        entries_.push_back({keys[rank] >> position_bits,
                            rank + 1 < count ? keys[rank + 1] >> position_bits : pack_->entries_end(),
                            static_cast<std::uint32_t>(keys[rank] & ((1ULL << position_bits) - 1))});
    }
}

void DeltaForest::list_with_bases(std::span<const std::uint32_t> positions) {
    boost::unordered_flat_set<std::uint64_t> found;
    for (const std::uint32_t position : positions) {
        for (std::optional offset = pack_->offset_at(position); offset && found.insert(*offset).second;) {
            offset = unless_damaged([&] { return pack_->base_of(pack_->entry_at(*offset)); });
        }
    }
    std::vector<std::uint64_t> offsets(found.begin(), found.end());
    std::ranges::sort(offsets);
    const std::vector<PackExtent> extents = pack_->extents_at(offsets);
    for (std::size_t index = 0; index < offsets.size(); ++index) {
        if (const auto& [position, end] = extents[index]; position) {
            entries_.push_back({offsets[index], end, *position});
        }
    }
}

void DeltaForest::read_header(Rank rank) {
    Entry& entry = entries_[rank];
    const PackEntry header = pack_->entry_at(entry.offset);
    entry.type = header.type;
    entry.rough_size = static_cast<std::uint32_t>(std::min<std::uint64_t>(header.size, UINT32_MAX));
    const std::optional<std::uint64_t> base = pack_->base_of(header);
    if (!base) {
        return;
    }
    // A base is usually a little way before its delta.
    std::size_t distance = 16;
    while (distance < rank && entries_[rank - distance].offset > *base) {
        distance *= 8;
    }
    const auto here = entries_.begin() + rank;
    const auto found =
        std::ranges::lower_bound(here - static_cast<std::ptrdiff_t>(std::min<std::size_t>(distance, rank)),
                                 *base < entry.offset ? here : entries_.end(), *base, {}, &Entry::offset);
    if (found != entries_.end() && found->offset == *base) {
        entry.base = static_cast<Rank>(found - entries_.begin());
    }
}

void DeltaForest::read_headers() {
    constexpr std::size_t per_task = 4096;
    platform::compute_in_parallel((entries_.size() + per_task - 1) / per_task, [&](std::size_t task) {
        const std::size_t end = std::min((task + 1) * per_task, entries_.size());
        for (std::size_t rank = task * per_task; rank < end; ++rank) {
            // Each header is a cache miss, which can overlap with the next few.
            __builtin_prefetch(&pack_->data().bytes()[entries_[std::min(rank + 16, end - 1)].offset]);
            passes_check([&] { read_header(static_cast<Rank>(rank)); });
        }
    });
}

void DeltaForest::arrange() {
    const auto prepend = [&](Rank rank) {
        Entry& entry = entries_[rank];
        entry.next_delta = std::exchange(entries_[entry.base].first_delta, rank);
    };
    // Each base before its deltas. No root reaches a circle of deltas, so that stays without a type.
    std::vector<Rank> order;
    order.reserve(entries_.size());
    for (Rank rank = 0; rank < entries_.size(); ++rank) {
        if (entries_[rank].base != none) {
            prepend(rank);
        } else if (entries_[rank].type) {
            order.push_back(rank);
            families_.push_back({rank, 0});
        }
    }
    for (std::size_t next = 0; next < order.size(); ++next) {
        Entry& base = entries_[order[next]];
        for (Rank rank = std::exchange(base.first_delta, none); rank != none;
             rank = entries_[rank].next_delta) {
            entries_[rank].type = base.type;
            order.push_back(rank);
        }
    }
    // Link the deltas again, now that it is known which has the most below it: that one goes last.
    std::vector<std::uint32_t> sizes(entries_.size(), 1);
    std::vector<Rank> largest(entries_.size(), none);
    for (std::size_t index = order.size(); index-- > families_.size();) {
        const Rank rank = order[index];
        const Rank base = entries_[rank].base;
        sizes[base] += sizes[rank];
        if (largest[base] == none || sizes[rank] > sizes[largest[base]]) {
            largest[base] = rank;
        }
    }
    for (const bool takes_largest : {true, false}) {
        for (auto rank = static_cast<Rank>(entries_.size()); rank-- > 0;) {
            const Entry& entry = entries_[rank];
            if (entry.type && entry.base != none && (largest[entry.base] == rank) == takes_largest) {
                prepend(rank);
            }
        }
    }
    constexpr std::uint64_t cost_of_an_entry = 2048;
    for (Family& family : families_) {
        family.weight = sizes[family.root] * (entries_[family.root].rough_size + cost_of_an_entry);
    }
}

std::vector<std::vector<DeltaForest::Rank>> DeltaForest::batches(std::initializer_list<ObjectType> types,
                                                                 std::uint64_t heaviest) const {
    constexpr std::uint64_t batch_weight = 1U << 20U;
    std::vector<Family> chosen = families_;
    std::erase_if(chosen, [&](const Family& family) {
        const Entry& root = entries_[family.root];
        return !root.is_needed || std::ranges::count(types, root.type) == 0 || family.weight > heaviest;
    });
    const auto others = std::stable_partition(
        chosen.begin(), chosen.end(), [](const Family& family) { return family.weight >= heavy_weight; });
    std::ranges::sort(chosen.begin(), others, std::greater(), &Family::weight);

    std::vector<std::vector<Rank>> result;
    std::uint64_t weight = batch_weight;
    for (const Family& family : chosen) {
        if (weight >= batch_weight) {
            result.emplace_back();
            weight = 0;
        }
        result.back().push_back(family.root);
        weight += family.weight;
    }
    return result;
}

std::optional<std::pair<PackEntry, std::string_view>> DeltaForest::stored(Rank rank) const {
    const Entry& entry = entries_[rank];
    const std::string_view up_to_end = pack_->data().bytes().substr(0, entry.end);
    const PackEntry header = pack_->entry_at(entry.offset);
    if (header.data_offset >= entry.end ||
        crc_of(up_to_end.substr(entry.offset)) != pack_->crc_at(entry.position)) {
        return std::nullopt;
    }
    return std::pair(header, up_to_end.substr(header.data_offset));
}

bool DeltaForest::stream(Rank root, const std::function<void(std::string_view)>& take) const {
    const auto found = stored(root);
    return found && inflate_in_pieces(found->second, found->first.size, take);
}

class DeltaForest::Resolver {
public:
    Resolver(const DeltaForest& forest, std::uint64_t most, const Visitor& visit)
        : forest_(forest), most_(most), visit_(visit) {
        for (std::size_t slot = 0; slot < slot_count; ++slot) {
            versions_[slot].slot = slot;
        }
    }

    void resolve_family(Rank root) {
        make_room_for(forest_.entries_[root].rough_size);
        if (inflate(root, versions_[0].object.data)) {
            versions_[0].copies.clear();
            announce(root, versions_[0], nullptr);
            resolve_deltas(0);
        }
        if (very_large_turn_) {
            for (Version& version : versions_) {
                std::string().swap(version.object.data);
            }
            very_large_turn_.unlock();
        }
    }

private:
    // One family of very large objects at a time, or memory would grow with the number of processors.
    void make_room_for(std::uint64_t size) {
        constexpr std::uint64_t very_large = 32U << 20U;
        static std::mutex mutex;
        if (size > very_large && !very_large_turn_) {
            very_large_turn_ = std::unique_lock(mutex);
        }
    }

    bool apply(Rank rank, const Version& base, Version& version) {
        if (!inflate(rank, delta_)) {
            return false;
        }
        make_room_for(target_size_of(delta_));
        return apply_delta(base.object.data, delta_, most_, version.object.data, version.copies);
    }

    // As for `git index-pack`, the stream must end just where the next entry starts.
    bool inflate(Rank rank, std::string& data) const {
        const auto found = forest_.stored(rank);
        return found && found->first.size <= most_ &&
               inflate_into(data, found->second, found->first.size) == found->second.size();
    }

    void announce(Rank rank, Version& version, const Version* base) const {
        version.rank = rank;
        version.object.type = forest_.entries_[rank].type.value_or(ObjectType::blob);
        visit_(version, base);
        platform::beat();
    }

    // NOLINTNEXTLINE(misc-no-recursion): each call goes into at most half of what is below its base.
    void resolve_deltas(std::size_t depth) {
        Version& base = versions_[depth];
        Version& version = versions_.at(depth + 1);
        for (Rank next = forest_.entries_[base.rank].first_delta; next != none;) {
            const Rank rank = std::exchange(next, forest_.entries_[next].next_delta);
            if (!forest_.entries_[rank].is_needed || !apply(rank, base, version)) {
                continue;
            }
            announce(rank, version, &base);
            if (next != none) {
                resolve_deltas(depth + 1);
            } else {
                std::swap(base, version);
                next = forest_.entries_[rank].first_delta;
            }
        }
    }

    const DeltaForest& forest_;
    std::uint64_t most_;
    const Visitor& visit_;
    std::array<Version, slot_count> versions_;
    std::string delta_;
    std::unique_lock<std::mutex> very_large_turn_;
};

void DeltaForest::resolve(std::span<const Rank> roots, std::uint64_t most, const Visitor& visit) const {
    Resolver resolver(*this, most, visit);
    for (const Rank root : roots) {
        resolver.resolve_family(root);
    }
}

} // namespace maka::git
