// What every packed commit, tree and tag points to, for a transfer that needs much of a repository.
//
// A walk by object reads each tree whole, and rebuilds chains of deltas again and again. This reads the packs
// in the order of their deltas, on all processors, so each entry is inflated once; and for the entries that a
// tree copies from its base it only notes the range. Entries are checked by their CRC, not against their ids.
#pragma once

#include "git/pack.h"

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
        // What the object that holds the link says it is; nothing for a tag's target.
        std::optional<ObjectType> type;
        // Of a tree entry's name.
        std::uint32_t name_hash;
    };

    // The packs must outlive this. Throws if any commit, tree or tag in them is damaged, wanted or not.
    explicit LinkGraph(const std::vector<const Pack*>& packs);

    [[nodiscard]] std::size_t size() const { return vertices_.size(); }
    // An object that no pack holds gets a new number each time.
    Node node_of(const ObjectId& id);
    [[nodiscard]] ObjectId id_of(Node node) const;
    // These two are only for packed objects.
    [[nodiscard]] ObjectType type_of(Node node) const { return vertices_[node].type; }
    // Appends its links, but may leave out any that an earlier call has given.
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
        // An `ObjectType`, or zero.
        std::uint32_t type : 3;
        Kind kind : 2;
    };

    struct Vertex {
        // In its pack's index.
        std::uint32_t position = 0;
        Node base = none;
        std::uint32_t shelf = 0;
        std::uint32_t first_piece = 0;
        std::uint32_t piece_count = 0;
        ObjectType type = ObjectType::blob;
        bool is_taken = false;
    };

    // A pack's nodes are numbered in the order of their offsets.
    struct Member {
        const Pack* pack;
        Node first;
        std::vector<Node> node_by_position = {};
        // A finer fan-out table than the index's: most look-ups end at the position that it gives, or the
        // next.
        std::vector<std::uint32_t> position_by_prefix = {};

        [[nodiscard]] std::size_t prefix_of(std::string_view id) const {
            return number_at<std::uint32_t>(id, 0) * std::uint64_t{position_by_prefix.size()} >> 32U;
        }
    };

    struct Run {
        Node node;
        std::uint32_t start;
        std::uint32_t end;
    };

    Piece piece_for(const ObjectId& tree, std::string_view& entries);
    void add_pieces(const ObjectId& id, const Object& object, std::vector<Piece>& pieces);
    void take_run(const Run& run, std::vector<Link>& links);
    static void add_link(const Piece& piece, std::vector<Link>& links);

    std::vector<Member> members_;
    std::vector<Vertex> vertices_;
    // Each is filled by one thread.
    std::vector<std::vector<Piece>> shelves_;
    std::mutex unpacked_mutex_;
    std::vector<ObjectId> unpacked_;
    std::vector<Run> runs_;
};

} // namespace maka::git
