// What every packed commit, tree and tag points to, for a transfer that needs much of a repository.
//
// A walk by object reads each tree whole, and rebuilds chains of deltas again and again. This reads the packs
// in the order of their deltas, on all processors, so each entry is inflated once; and for the entries that a
// tree copies from its base it only notes the range.
// Links are proved only once `verify` has passed for the objects that they came from.
#pragma once

#include "git/packs/delta_forest.h"
#include "git/packs/merged_index.h"

#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

namespace maka::git {

class LinkGraph {
public:
    // An object's number: below `size()` if it is in one of the packs.
    using Node = std::uint32_t;
    static constexpr Node none = UINT32_MAX;

    struct Link {
        Node target;
        // What the object that holds the link says it is; nothing for a tip, which none holds.
        std::optional<ObjectType> type;
        // A hash of the tree entry's name.
        std::uint32_t name_hash;
    };

    // Hashing entries while they are read saves rebuilding them again, if most will be needed.
    enum class Hashing { during_scan, on_demand };

    // Reads the commits and tags. The packs must outlive this. A damaged entry throws only from a later call
    // that needs it.
    LinkGraph(const std::vector<const Pack*>& packs, Hashing hashing);
    // Call this once, before asking for a tree's links.
    void read_trees(Hashing hashing);

    [[nodiscard]] std::size_t commit_count() const;
    [[nodiscard]] std::size_t size() const { return vertices_.size(); }
    // An object that no pack holds gets a new number each time.
    Node node_of(const ObjectId& id);
    [[nodiscard]] ObjectId id_of(Node node) const;
    // The next four are only for packed objects.
    [[nodiscard]] ObjectType type_of(Node node) const;
    [[nodiscard]] PackedObject place_of(Node node) const;
    // Throws `damaged_object` unless each object hashes to its id.
    void verify(std::vector<Node> nodes) const;
    // Appends the object's links, but may leave out any that an earlier call has given.
    void take_links(Node node, std::vector<Link>& links);
    // Appends all links of an object that was read elsewhere.
    void add_links(const ObjectId& id, const Object& object, std::vector<Link>& links);

private:
    class Scan;

    // One link, or a run of the links of the delta's base.
    struct Piece {
        enum Kind : std::uint32_t { link, run, taken };

        // The number of links up to here, this piece's included.
        std::uint32_t end;
        // For a run, the index of its first link in the base. Once taken, that of the next piece to look at.
        Node target;
        std::uint32_t name_hash : 27;
        // For a link, an `ObjectType`.
        std::uint32_t type : 3;
        Kind kind : 2;
    };

    struct Vertex {
        // The object's position in its pack's index.
        std::uint32_t position = 0;
        Node base = none;
        Piece* pieces = nullptr;
        std::uint32_t piece_count = 0;
        // There is no type if the object's entry is damaged.
        std::optional<ObjectType> type = std::nullopt;
        bool is_read = false;
        bool is_hashed = false;
        bool is_taken = false;
    };

    // A pack's nodes are numbered in the order of their offsets.
    struct Member {
        const Pack* pack;
        Node first;
        std::optional<DeltaForest> forest = std::nullopt;
        std::vector<Node> node_by_position = {};
        // Storage for the vertices' pieces. Each shelf is filled by one thread.
        std::vector<std::vector<Piece>> shelves = {};
    };

    struct Run {
        Node node;
        std::uint32_t start;
        std::uint32_t end;
    };

    [[nodiscard]] const Member& member_of(Node node) const;
    void number(Member& member);
    void scan(Member& member, std::initializer_list<ObjectType> types, Hashing hashing);
    Piece piece_for(const ObjectId& tree, std::string_view& entries);
    void add_pieces(const ObjectId& id, const Object& object, std::vector<Piece>& pieces);
    void take_run(const Run& run, std::vector<Link>& links);
    static void add_link(const Piece& piece, std::vector<Link>& links);

    std::optional<MergedIndex> index_;
    std::vector<Member> members_;
    std::vector<Vertex> vertices_;
    std::mutex unpacked_mutex_;
    std::vector<ObjectId> unpacked_;
    std::vector<Run> runs_;
};

} // namespace maka::git
