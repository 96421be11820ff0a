// Works out the ids of packed objects from their content.
#pragma once

#include "git/delta_forest.h"
#include "git/hasher.h"

#include <array>
#include <functional>
#include <span>
#include <vector>

namespace maka::git {

// For the versions of one `DeltaForest::resolve`. A delta that is as long as its base, as most new versions
// of a tree are, has the same hash state up to its first change, so hashing resumes from there.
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

// Calls `take`, from several threads, for each of the entries at `positions` that can be read. `hash` need
// not be the pack's own.
void hash_entries(const Pack& pack, std::span<const std::uint32_t> positions, HashAlgorithm hash,
                  const std::function<void(std::uint32_t position, const ObjectId& id)>& take);

} // namespace maka::git
