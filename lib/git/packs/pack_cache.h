// What earlier processes have worked out about packs, kept under `$XDG_CACHE_HOME/maka` by the checksums of a
// pack and its index. An entry holds only for files whose bytes match those checksums, which the caller must
// check.
//
// Losing the cache costs time only, so nothing here fails: a file that is absent, damaged, of another version
// or open to other users is passed over.
#pragma once

#include "git/packs/pack.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace maka::git {

// All that some objects of a pack reach, where all of it is in that pack and every link has the right type.
struct PackClosure {
    // By position in the index.
    std::vector<bool> members;
    // The positions of the members that no other member points to.
    std::vector<std::uint32_t> roots;

    // Whether the size and the positions make sense for that pack.
    [[nodiscard]] bool fits(const Pack& pack) const;
    bool operator==(const PackClosure&) const = default;
};

struct PackFacts {
    // By position in the index: whether the entry was found to hash to its id.
    std::vector<bool> verified;
    std::optional<PackClosure> closure = std::nullopt;
};

std::optional<PackFacts> read_cached_facts(const Pack& pack);
void write_cached_facts(const Pack& pack, const PackFacts& facts);

} // namespace maka::git
