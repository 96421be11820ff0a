// The entries of a pack, arranged by who is a delta of whom. A family is an object that is stored whole and
// all deltas that lead back to it. Reading by family inflates each entry once, and families are independent,
// so several threads can each take some.
#pragma once

#include "git/formats/delta.h"
#include "git/packs/pack.h"

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

namespace maka::git {

class DeltaForest {
public:
    // An entry's number, in the order of the offsets.
    using Rank = std::uint32_t;
    static constexpr Rank none = UINT32_MAX;

    struct Entry {
        std::uint64_t offset;
        std::uint64_t end;
        // The entry's position in the pack's index.
        std::uint32_t position;
        // The inflated size, capped at what this type can hold.
        std::uint32_t rough_size = 0;
        Rank base = none;
        // The delta with the most deltas of its own comes last.
        Rank first_delta = none;
        Rank next_delta = none;
        // There is no type if the entry's chain of bases does not lead to a whole object.
        std::optional<ObjectType> type = std::nullopt;
        bool is_selected = true;
        // The entry is selected, or is a base of one that is. No other is ever read.
        bool is_needed = true;
    };

    // An entry as `resolve` has rebuilt it.
    struct Version {
        Rank rank = none;
        // Below `slot_count`, and not reused until its deltas have been visited. A visitor can keep its own
        // notes on a base under this number.
        std::size_t slot = 0;
        Object object{};
        // The ranges that its delta copied from its base.
        std::vector<DeltaCopy> copies;
    };
    static constexpr std::size_t slot_count = 34;
    // `base` is null for a whole object.
    using Visitor = std::function<void(const Version& version, const Version* base)>;

    // The pack must outlive this. Both constructors throw `damaged_object` only for an index that makes no
    // sense.
    explicit DeltaForest(const Pack& pack);
    // May hold no more than the entries at `positions` and their bases.
    DeltaForest(const Pack& pack, std::span<const std::uint32_t> positions);

    // At first, all entries are selected.
    void select(std::span<const std::uint32_t> positions);

    [[nodiscard]] const Pack& pack() const { return *pack_; }
    [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

    // A family's weight is about the number of bytes that rebuilding it makes. From this weight on, one
    // family is a long task.
    static constexpr std::uint64_t heavy_weight = 16U << 20U;
    // The first entries of the families of these types, in groups that are each worth a task. Heavy families
    // come first, or one could keep a processor busy at the end, with the others idle.
    [[nodiscard]] std::vector<std::vector<Rank>> batches(std::initializer_list<ObjectType> types,
                                                         std::uint64_t heaviest = UINT64_MAX) const;

    // Visits each entry of these families after its base. It passes over a damaged entry, one that would be
    // over `most` bytes, and their deltas. It holds no more versions than the logarithm of a family's size.
    void resolve(std::span<const Rank> roots, std::uint64_t most, const Visitor& visit) const;
    // Gives a whole object's data in pieces, whatever its size. False if it turns out to be damaged.
    bool stream(Rank root, const std::function<void(std::string_view)>& take) const;

private:
    class Resolver;

    struct Family {
        Rank root;
        std::uint64_t weight;
    };

    void list_all();
    void list_with_bases(std::span<const std::uint32_t> positions);
    void read_header(Rank rank);
    void read_headers();
    void arrange();
    // The entry's header and its compressed data, if they match the index's CRC.
    [[nodiscard]] std::optional<std::pair<PackEntry, std::string_view>> stored(Rank rank) const;

    const Pack* pack_;
    std::vector<Entry> entries_;
    std::vector<Family> families_;
};

} // namespace maka::git
