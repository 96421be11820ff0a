#include "git/packs/pack_hashing.h"

#include "platform/base/parallel.h"

namespace maka::git {
namespace {

std::size_t unchanged_start(std::span<const DeltaCopy> copies) {
    std::size_t size = 0;
    for (; !copies.empty() && copies.front().from == size && copies.front().to == size;
         copies = copies.subspan(1)) {
        size += copies.front().size;
    }
    return size;
}

} // namespace

ObjectId VersionHasher::id_of(const DeltaForest::Version& version, const DeltaForest::Version* base) {
    constexpr std::size_t step = 2048;
    const std::string_view data = version.object.data;
    Checkpoints& own = by_slot_.at(version.slot);
    own.rank = version.rank;
    own.states.clear();
    if (base != nullptr && by_slot_.at(base->slot).rank == base->rank &&
        base->object.data.size() == data.size()) {
        const std::vector<Hasher>& shared = by_slot_.at(base->slot).states;
        own.states.assign(shared.begin(), shared.begin() + static_cast<std::ptrdiff_t>(
                                                               unchanged_start(version.copies) / step + 1));
    } else {
        own.states.emplace_back(hash_).add(header_of(version.object.type, data.size()));
    }
    Hasher hasher = own.states.back();
    std::string_view rest = data.substr((own.states.size() - 1) * step);
    for (; rest.size() >= step; rest.remove_prefix(step)) {
        own.states.push_back(hasher.add(rest.substr(0, step)));
    }
    return hasher.add(rest).finish();
}

void hash_families(const DeltaForest& forest, std::vector<DeltaForest::Rank> roots, HashAlgorithm hash,
                   const EntryIdVisitor& take) {
    // Streaming is slower, so only a large object that no delta needs goes that way.
    constexpr std::uint64_t largest_held = 16U << 20U;
    const auto streams = [&](DeltaForest::Rank root) {
        const DeltaForest::Entry& entry = forest.entries()[root];
        if (entry.rough_size <= largest_held || entry.first_delta != DeltaForest::none) {
            return false;
        }
        Hasher hasher(hash);
        hasher.add(
            header_of(entry.type.value_or(ObjectType::blob), forest.pack().entry_at(entry.offset).size));
        if (forest.stream(root, [&](std::string_view piece) { hasher.add(piece); })) {
            take(entry.position, hasher.finish());
        }
        return true;
    };
    std::erase_if(roots, streams);
    VersionHasher hasher(hash);
    forest.resolve(roots, SIZE_MAX, [&](const auto& version, const auto* base) {
        if (const DeltaForest::Entry& entry = forest.entries()[version.rank]; entry.is_selected) {
            take(entry.position, hasher.id_of(version, base));
        }
    });
}

void hash_entries(DeltaForest& forest, std::span<const std::uint32_t> positions, HashAlgorithm hash,
                  const EntryIdVisitor& take) {
    forest.select(positions);
    auto batches = forest.batches({ObjectType::commit, ObjectType::tree, ObjectType::blob, ObjectType::tag});
    platform::compute_in_parallel(batches.size(), [&](std::size_t index) {
        hash_families(forest, std::move(batches[index]), hash, take);
    });
}

} // namespace maka::git
