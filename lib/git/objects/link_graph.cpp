#include "git/objects/link_graph.h"

#include "git/base/damage.h"
#include "git/packs/pack_hashing.h"
#include "git/packs/pack_verifier.h"
#include "platform/base/parallel.h"

#include <boost/sort/spreadsort/integer_sort.hpp>

#include <algorithm>
#include <atomic>
#include <utility>

namespace maka::git {

// Turns the versions of some families of one pack into pieces.
class LinkGraph::Scan {
public:
    using Version = DeltaForest::Version;

    Scan(LinkGraph& graph, const Member& member, const DeltaForest& forest, std::vector<Piece>& shelf)
        : graph_(graph), member_(member), forest_(forest), shelf_(shelf) {}

    void record(const Version& version, const Version* base) {
        const ObjectId id = member_.pack->ids().at(forest_.entries()[version.rank].position);
        const std::size_t first_piece = shelf_.size();
        std::vector<std::uint32_t>& starts = starts_.at(version.slot);
        starts.clear();
        if (!passes_check([&] {
                if (version.object.type == ObjectType::tree) {
                    record_tree(id, version, base);
                } else {
                    graph_.add_pieces(id, version.object, shelf_);
                }
            })) {
            starts.clear();
            shelf_.resize(first_piece);
            return;
        }
        Vertex& vertex = graph_.vertices_[member_.first + version.rank];
        vertex.piece_count = static_cast<std::uint32_t>(shelf_.size() - first_piece);
        vertex.is_read = true;
        recorded_.push_back(&vertex);
    }

    // Only now does the shelf stay where it is.
    void finish() {
        Piece* next = shelf_.data();
        for (Vertex* vertex : recorded_) {
            vertex->pieces = std::exchange(next, next + vertex->piece_count);
        }
    }

private:
    void record_tree(const ObjectId& id, const Version& version, const Version* base) {
        const std::string_view data = version.object.data;
        const bool has_deltas = forest_.entries()[version.rank].first_delta != DeltaForest::none;
        const auto base_starts = base != nullptr ? starts_.at(base->slot) : std::span<const std::uint32_t>();
        std::span<const DeltaCopy> copies = version.copies;
        std::vector<std::uint32_t>& starts = starts_.at(version.slot);
        std::uint32_t links = 0;
        for (std::uint32_t at = 0; at < data.size();) {
            while (!copies.empty() && copies.front().to + copies.front().size <= at) {
                copies = copies.subspan(1);
            }
            const auto run = copies.empty() ? std::span<const std::uint32_t>()
                                            : copied_entries(base_starts, copies.front(), at);
            if (run.size() > 1) {
                const std::uint32_t shift = at - run.front(); // It may wrap around, and then wraps back.
                if (has_deltas) {
                    starts.insert(starts.end(), run.begin(), run.end() - 1);
                    for (std::uint32_t& start : std::span(starts).subspan(links)) {
                        start += shift;
                    }
                }
                links += static_cast<std::uint32_t>(run.size() - 1);
                shelf_.push_back(
                    {links, static_cast<Node>(run.data() - base_starts.data()), 0, 0, Piece::run});
                at = run.back() + shift;
            } else {
                starts.push_back(at);
                std::string_view rest = data.substr(at);
                shelf_.push_back(graph_.piece_for(id, rest));
                shelf_.back().end = ++links;
                at = static_cast<std::uint32_t>(data.size() - rest.size());
            }
        }
        starts.push_back(static_cast<std::uint32_t>(data.size()));
    }

    // The bounds, in the base, of the whole entries that `copy` brings to `at` and onwards.
    static std::span<const std::uint32_t> copied_entries(std::span<const std::uint32_t> base_starts,
                                                         const DeltaCopy& copy, std::uint32_t at) {
        if (copy.to > at) {
            return {};
        }
        const std::size_t from = copy.from + (at - copy.to);
        const auto first = std::ranges::lower_bound(base_starts, from);
        if (first == base_starts.end() || *first != from) {
            return {};
        }
        return {first, std::upper_bound(first, base_starts.end(), copy.from + copy.size)};
    }

    LinkGraph& graph_;
    const Member& member_;
    const DeltaForest& forest_;
    std::vector<Piece>& shelf_;
    // By slot: where each entry of that tree starts, and then its size.
    std::array<std::vector<std::uint32_t>, DeltaForest::slot_count> starts_;
    std::vector<Vertex*> recorded_;
};

LinkGraph::LinkGraph(const std::vector<const Pack*>& packs, Hashing hashing) {
    std::size_t count = 0;
    for (const Pack* pack : packs) {
        members_.push_back({pack, static_cast<Node>(count)});
        count += pack->ids().count();
    }
    if (count > none / 2) {
        throw Error(Fault::unknown_format, "the packs hold too many objects to scan");
    }
    vertices_.resize(count);
    // All must be numbered before any is read, since links lead from one pack to another.
    platform::compute_in_parallel(packs.size() + 1, [&](std::size_t index) {
        if (index == 0) {
            index_.emplace(packs);
        } else {
            number(members_[index - 1]);
        }
    });
    platform::compute_in_parallel(packs.size(), [&](std::size_t index) {
        scan(members_[index], {ObjectType::commit, ObjectType::tag}, hashing);
    });
}

void LinkGraph::read_trees(Hashing hashing) {
    platform::compute_in_parallel(members_.size(), [&](std::size_t index) {
        Member& member = members_[index];
        scan(member, {ObjectType::tree}, hashing);
        member.pack->verifier().adopt(std::exchange(member.forest, std::nullopt).value());
    });
}

std::size_t LinkGraph::commit_count() const {
    return static_cast<std::size_t>(std::ranges::count(vertices_, ObjectType::commit, &Vertex::type));
}

void LinkGraph::number(Member& member) {
    const DeltaForest& forest = member.forest.emplace(*member.pack);
    member.node_by_position.resize(forest.entries().size());
    Node node = member.first;
    for (const DeltaForest::Entry& entry : forest.entries()) {
        vertices_[node] = {.position = entry.position,
                           .base = entry.base == DeltaForest::none ? none : member.first + entry.base,
                           .type = entry.type};
        member.node_by_position[entry.position] = node++;
    }
}

void LinkGraph::scan(Member& member, std::initializer_list<ObjectType> types, Hashing hashing) {
    constexpr std::uint64_t largest_object = 64U << 20U;
    const Pack& pack = *member.pack;
    const DeltaForest& forest = member.forest.value();
    const std::vector<bool> needs_no_hash = hashing == Hashing::during_scan
                                                ? pack.verifier().already_hashed()
                                                : std::vector<bool>(pack.ids().count(), true);
    const auto batches = forest.batches(types);
    const std::size_t first_shelf = member.shelves.size();
    member.shelves.resize(first_shelf + batches.size());
    std::atomic<std::size_t> hashed = 0;
    platform::compute_in_parallel(batches.size(), [&](std::size_t index) {
        Scan scan(*this, member, forest, member.shelves[first_shelf + index]);
        VersionHasher hasher(pack.checksum().hash());
        std::vector<std::uint32_t> sound;
        forest.resolve(batches[index], largest_object, [&](const auto& version, const auto* base) {
            scan.record(version, base);
            const std::uint32_t position = forest.entries()[version.rank].position;
            if (!needs_no_hash[position] &&
                hasher.id_of(version, base).raw() == pack.ids().raw_at(position)) {
                sound.push_back(position);
                vertices_[member.first + version.rank].is_hashed = true;
            }
        });
        scan.finish();
        pack.verifier().mark_sound(sound);
        hashed += sound.size();
    });
    log_hashed_entries(pack, hashed);
}

const LinkGraph::Member& LinkGraph::member_of(Node node) const {
    return *std::prev(std::ranges::upper_bound(members_, node, {}, &Member::first));
}

ObjectType LinkGraph::type_of(Node node) const {
    const std::optional<ObjectType> type = vertices_[node].type;
    if (!type) {
        member_of(node).pack->damaged_copy(id_of(node));
    }
    return *type;
}

void LinkGraph::verify(std::vector<Node> nodes) const {
    std::erase_if(nodes, [&](Node node) { return vertices_[node].is_hashed; });
    boost::sort::spreadsort::integer_sort(nodes.begin(), nodes.end());
    platform::compute_in_parallel(members_.size(), [&](std::size_t index) {
        const Member& member = members_[index];
        std::vector<std::uint32_t> positions;
        for (auto node = std::ranges::lower_bound(nodes, member.first);
             node != nodes.end() && *node - member.first < member.node_by_position.size(); ++node) {
            positions.push_back(vertices_[*node].position);
        }
        member.pack->verifier().expect_sound(positions);
    });
}

LinkGraph::Node LinkGraph::node_of(const ObjectId& id) {
    if (const auto place = index_.value().find(id)) {
        return members_[place->pack].node_by_position[place->position];
    }
    const std::lock_guard lock(unpacked_mutex_);
    if (size() + unpacked_.size() >= none) {
        throw Error(Fault::unknown_format, "too many links lead out of the packs");
    }
    unpacked_.push_back(id);
    return static_cast<Node>(size() + unpacked_.size() - 1);
}

ObjectId LinkGraph::id_of(Node node) const {
    if (node >= size()) {
        return unpacked_[node - size()];
    }
    const auto [pack, position] = place_of(node);
    return pack->ids().at(position);
}

PackedObject LinkGraph::place_of(Node node) const {
    return {member_of(node).pack, vertices_[node].position};
}

LinkGraph::Piece LinkGraph::piece_for(const ObjectId& tree, std::string_view& entries) {
    const TreeEntry entry = take_tree_entry(tree, entries);
    const ObjectType type = entry.kind == TreeEntry::Kind::tree ? ObjectType::tree : ObjectType::blob;
    return {0, entry.kind == TreeEntry::Kind::submodule ? none : node_of(entry.id),
            static_cast<std::uint32_t>(std::hash<std::string_view>()(entry.name)) & 0x7ffffffU,
            static_cast<std::uint32_t>(type) & 7U, Piece::link};
}

void LinkGraph::add_pieces(const ObjectId& id, const Object& object, std::vector<Piece>& pieces) {
    std::uint32_t links = 0;
    const auto add = [&](const ObjectId& target, ObjectType type) {
        pieces.push_back({++links, node_of(target), 0, static_cast<std::uint32_t>(type) & 7U, Piece::link});
    };
    if (object.type == ObjectType::commit) {
        const Commit commit = parse_commit(id, object);
        add(commit.tree, ObjectType::tree);
        for (const ObjectId& parent : commit.parents) {
            add(parent, ObjectType::commit);
        }
    } else if (object.type == ObjectType::tag) {
        const Tag tag = parse_tag(id, object);
        add(tag.target, tag.type);
    } else if (object.type == ObjectType::tree) {
        for (std::string_view rest = object.data; !rest.empty();) {
            pieces.push_back(piece_for(id, rest));
        }
    }
}

void LinkGraph::add_link(const Piece& piece, std::vector<Link>& links) {
    if (piece.target != none) {
        links.push_back({piece.target, static_cast<ObjectType>(piece.type), piece.name_hash});
    }
}

void LinkGraph::add_links(const ObjectId& id, const Object& object, std::vector<Link>& links) {
    std::vector<Piece> pieces;
    add_pieces(id, object, pieces);
    for (const Piece& piece : pieces) {
        add_link(piece, links);
    }
}

void LinkGraph::take_links(Node node, std::vector<Link>& links) {
    if (!vertices_[node].is_read) {
        damaged_object(id_of(node), "is damaged, malformed or very large");
    }
    for (runs_.push_back({node, 0, UINT32_MAX}); !runs_.empty();) {
        const Run run = runs_.back();
        runs_.pop_back();
        if (const Vertex& vertex = vertices_[run.node]; !vertex.is_taken && vertex.piece_count > 0) {
            take_run(run, links);
        }
    }
    vertices_[node].is_taken = true;
}

void LinkGraph::take_run(const Run& run, std::vector<Link>& links) {
    const Vertex& vertex = vertices_[run.node];
    const auto pieces = std::span(vertex.pieces, vertex.piece_count);
    const auto start_of = [&](std::size_t index) { return index == 0 ? 0 : pieces[index - 1].end; };
    const auto first = static_cast<std::size_t>(std::ranges::upper_bound(pieces, run.start, {}, &Piece::end) -
                                                pieces.begin());
    std::size_t index = first;
    while (index < pieces.size() && start_of(index) < run.end) {
        Piece& piece = pieces[index];
        const std::uint32_t start = start_of(index);
        if (piece.kind == Piece::link) {
            add_link(piece, links);
        } else if (piece.kind == Piece::run) {
            runs_.push_back({vertex.base, piece.target + (std::max(start, run.start) - start),
                             piece.target + (std::min(piece.end, run.end) - start)});
        }
        if (piece.kind != Piece::taken && start >= run.start && piece.end <= run.end) {
            piece.kind = Piece::taken;
            piece.target = static_cast<Node>(index + 1);
        }
        if (piece.kind != Piece::taken && index != first) {
            break; // The run ends inside it.
        }
        index = piece.kind == Piece::taken ? piece.target : index + 1;
    }
    // So that the next run over these pieces skips them in one step.
    for (std::size_t visited = first; visited < index;) {
        Piece& piece = pieces[visited];
        visited =
            piece.kind == Piece::taken ? std::exchange(piece.target, static_cast<Node>(index)) : visited + 1;
    }
}

} // namespace maka::git
