// One index over many packs, in memory, so that a look-up does not cost a search of each.
#pragma once

#include "git/packs/pack.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace maka::git {

class MergedIndex {
public:
    struct Place {
        // The pack's number among those that were given.
        std::uint32_t pack;
        std::uint32_t position;
    };

    // The packs must outlive this. Of several that hold an object, the first counts.
    explicit MergedIndex(std::vector<const Pack*> packs);

    [[nodiscard]] const std::vector<const Pack*>& packs() const { return packs_; }
    [[nodiscard]] std::optional<Place> find(const ObjectId& id) const;

private:
    // The slot that holds the id, or the free one where it belongs.
    [[nodiscard]] std::size_t slot_for(std::string_view id) const;

    std::vector<const Pack*> packs_;
    // An id's first bytes give its slot, so the table is filled in order as an index is read.
    std::vector<Place> slots_;
};

} // namespace maka::git
