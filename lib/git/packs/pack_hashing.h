// Works out the ids of packed objects from their content.
#pragma once

#include "git/base/hasher.h"
#include "git/packs/delta_forest.h"

#include <array>
#include <functional>
#include <span>
#include <vector>

namespace maka::git {

// Hashes the versions of one `DeltaForest::resolve`. A delta that is as long as its base, as most new
// versions of a tree are, has the same hash state up to its first change, so hashing resumes from there.
class VersionHasher {
public:
    explicit VersionHasher(HashAlgorithm hash) : hash_(hash) {}

    ObjectId id_of(const DeltaForest::Version& version, const DeltaForest::Version* base);

private:
    struct Checkpoints {
        DeltaForest::Rank rank = DeltaForest::none;
        // After the header, and after each further step of the data.
        std::vector<Hasher> states;
    };

    HashAlgorithm hash_;
    std::array<Checkpoints, DeltaForest::slot_count> by_slot_;
};

using EntryIdVisitor = std::function<void(std::uint32_t position, const ObjectId& id)>;

// Calls `take` for each selected entry of these families that can be read. `hash` need not be the pack's own.
void hash_families(const DeltaForest& forest, std::vector<DeltaForest::Rank> roots, HashAlgorithm hash,
                   const EntryIdVisitor& take);
// Selects the entries at `positions`, and calls `hash_families` for them from several threads.
void hash_entries(DeltaForest& forest, std::span<const std::uint32_t> positions, HashAlgorithm hash,
                  const EntryIdVisitor& take);

} // namespace maka::git
