#include "git/link_graph.h"

#include "git/compression.h"
#include "git/delta.h"
#include "platform/error.h"
#include "platform/parallel.h"
#include "platform/text.h"

#include <boost/sort/spreadsort/integer_sort.hpp>

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

namespace maka::git {
namespace {

constexpr std::size_t entries_per_task = 2048;
constexpr std::uint64_t largest_object = 64U << 20U;
// For the versions that one thread holds until their other deltas have had their turn.
constexpr std::size_t most_held_bytes = 128U << 20U;

} // namespace

// Reads one pack.
class LinkGraph::Scan {
public:
    Scan(LinkGraph& graph, Member& member)
        : graph_(graph), pack_(*member.pack), first_(member.first), count_(pack_.ids().count()),
          vertices_(std::span(graph.vertices_).subspan(first_, count_)) {
        // Both halves in one number, since that sorts fastest.
        const auto position_bits = static_cast<unsigned>(std::bit_width(count_));
        if (static_cast<unsigned>(std::bit_width(pack_.entries_end())) + position_bits > 64) {
            throw Error(Fault::unknown_format, concat(quote(pack_.stem()), " is too large to scan"));
        }
        offsets_.reserve(count_ + std::size_t{1});
        for (std::uint32_t position = 0; position < count_; ++position) {
            offsets_.push_back(pack_.offset_at(position) << position_bits | position);
        }
        boost::sort::spreadsort::integer_sort(offsets_.begin(), offsets_.end());
        member.node_by_position.resize(count_);
        for (std::uint32_t rank = 0; rank < count_; ++rank) {
            const auto position = static_cast<std::uint32_t>(offsets_[rank] & ((1ULL << position_bits) - 1));
            offsets_[rank] >>= position_bits;
            vertices_[rank].position = position;
            member.node_by_position[position] = first_ + rank;
        }
        offsets_.push_back(pack_.entries_end());
        member.position_by_prefix.assign(2 * std::size_t{count_} + 1, count_);
        for (std::uint32_t position = count_; position-- > 0;) {
            member.position_by_prefix[member.prefix_of(pack_.ids().raw_at(position))] = position;
        }
    }

    void run(const Member& member) {
        const std::size_t tasks = (count_ + entries_per_task - 1) / entries_per_task;
        const auto for_each_entry = [&](const auto& visit) {
            platform::parallel_for(tasks, platform::processor_count(), [&](std::size_t task) {
                const std::size_t end = std::min<std::size_t>((task + 1) * entries_per_task, count_);
                for (std::size_t rank = task * entries_per_task; rank < end; ++rank) {
                    visit(task, static_cast<std::uint32_t>(rank));
                }
            });
        };
        for_each_entry([&](std::size_t, std::uint32_t rank) { read_header(member, rank); });

        first_delta_.assign(count_, none);
        next_delta_.assign(count_, none);
        for (std::uint32_t rank = count_; rank-- > 0;) {
            if (const Node base = vertices_[rank].base; base != none) {
                next_delta_[rank] = std::exchange(first_delta_[base - first_], rank);
            }
        }
        const std::size_t first_shelf = graph_.shelves_.size();
        graph_.shelves_.resize(first_shelf + tasks);
        for_each_entry([&](std::size_t task, std::uint32_t rank) {
            if (vertices_[rank].base == none && vertices_[rank].type != ObjectType::blob) {
                read_family(rank, static_cast<std::uint32_t>(first_shelf + task));
            }
        });
    }

private:
    struct Version {
        Object object{};
        // For a tree, where each entry starts, and then its size.
        std::vector<std::uint32_t> starts;
        std::uint32_t next_delta = none;
        // The bytes of the versions that wait below this one.
        std::size_t held_below = 0;
    };

    void read_header(const Member& member, std::uint32_t rank) {
        const PackEntry entry = pack_.entry_at(offsets_[rank]);
        Vertex& vertex = vertices_[rank];
        if (entry.type) {
            vertex.type = *entry.type;
        } else if (entry.base_offset) {
            // A base is usually near.
            std::size_t distance = 16;
            while (distance < rank && offsets_[rank - distance] > *entry.base_offset) {
                distance *= 8;
            }
            const auto end = offsets_.begin() + rank;
            const auto found =
                std::lower_bound(end - static_cast<std::ptrdiff_t>(std::min<std::size_t>(distance, rank)),
                                 end, *entry.base_offset);
            if (*found == *entry.base_offset) {
                vertex.base = first_ + static_cast<Node>(found - offsets_.begin());
            }
        } else if (const auto position = pack_.ids().find(entry.base_id.value_or(ObjectId()))) {
            vertex.base = member.node_by_position[*position];
        }
        if (!entry.type && vertex.base == none) {
            pack_.damaged("has a delta with no base");
        }
    }

    [[nodiscard]] std::string inflate(std::uint32_t rank) const {
        const std::string_view before_next = pack_.data().bytes().substr(0, offsets_[rank + 1]);
        const PackEntry entry = pack_.entry_at(offsets_[rank]);
        const bool is_sound =
            entry.size <= largest_object && entry.data_offset < before_next.size() &&
            crc_of(before_next.substr(offsets_[rank])) == pack_.crc_at(vertices_[rank].position);
        auto data = is_sound ? inflated(before_next.substr(entry.data_offset), entry.size) : std::nullopt;
        if (!data) {
            unreadable(rank);
        }
        return std::move(*data);
    }

    [[noreturn]] void unreadable(std::uint32_t rank) const {
        pack_.damaged(concat("has a damaged or very large entry at byte ", offsets_[rank]));
    }

    // An object that is stored whole, and all deltas that lead back to it.
    void read_family(std::uint32_t root, std::uint32_t shelf) {
        // Kept from one family to the next, for the memory that they hold.
        thread_local std::vector<Version> versions(2);
        thread_local std::vector<DeltaCopy> copies;
        versions[0].object = {vertices_[root].type, inflate(root)};
        versions[0].held_below = 0;
        record(root, shelf, versions[0], nullptr, {});
        for (std::size_t depth = 1; depth > 0;) {
            versions.resize(std::max(versions.size(), depth + 1));
            Version& base = versions[depth - 1];
            Version& version = versions[depth];
            const std::uint32_t rank = base.next_delta;
            if (rank == none) {
                --depth;
                continue;
            }
            base.next_delta = next_delta_[rank];
            version.object.type = vertices_[rank].type = base.object.type;
            if (!apply_delta(base.object.data, inflate(rank), largest_object, version.object.data, copies)) {
                unreadable(rank);
            }
            record(rank, shelf, version, &base, copies);
            version.held_below = base.held_below + (base.next_delta == none ? 0 : base.object.data.size());
            if (version.held_below > most_held_bytes) {
                throw Error(Fault::unknown_format,
                            concat(quote(pack_.stem()), " has too deep a family of deltas"));
            }
            if (base.next_delta == none) {
                std::swap(base, version);
            } else {
                ++depth;
            }
        }
    }

    void record(std::uint32_t rank, std::uint32_t shelf, Version& version, const Version* base,
                std::span<const DeltaCopy> copies) {
        Vertex& vertex = vertices_[rank];
        std::vector<Piece>& pieces = graph_.shelves_[shelf];
        const std::size_t first_piece = pieces.size();
        version.next_delta = first_delta_[rank];
        // Whatever goes wrong, the caller asks git, so no message needs the real id.
        const ObjectId owner(pack_.checksum().hash());
        if (version.object.type == ObjectType::tree) {
            record_tree(owner, version, base, copies, pieces);
        } else {
            graph_.add_pieces(owner, version.object, pieces);
        }
        if (pieces.size() > UINT32_MAX) {
            unreadable(rank);
        }
        vertex.shelf = shelf;
        vertex.first_piece = static_cast<std::uint32_t>(first_piece);
        vertex.piece_count = static_cast<std::uint32_t>(pieces.size() - first_piece);
    }

    void record_tree(const ObjectId& id, Version& version, const Version* base,
                     std::span<const DeltaCopy> copies, std::vector<Piece>& pieces) {
        const std::string_view data = version.object.data;
        std::vector<std::uint32_t>& starts = version.starts;
        starts.clear();
        std::uint32_t links = 0;
        for (std::uint32_t at = 0; at < data.size();) {
            while (!copies.empty() && copies.front().to + copies.front().size <= at) {
                copies = copies.subspan(1);
            }
            const auto run = base != nullptr && !copies.empty() ? copied_entries(*base, copies.front(), at)
                                                                : std::span<const std::uint32_t>();
            if (run.size() > 1) {
                const std::uint32_t shift = at - run.front(); // It may wrap around, and then wraps back.
                if (version.next_delta != none) {
                    starts.insert(starts.end(), run.begin(), run.end() - 1);
                    for (std::uint32_t& start : std::span(starts).subspan(links)) {
                        start += shift;
                    }
                }
                links += static_cast<std::uint32_t>(run.size() - 1);
                pieces.push_back(
                    {links, static_cast<Node>(run.data() - base->starts.data()), 0, 0, Piece::run});
                at = run.back() + shift;
            } else {
                starts.push_back(at);
                std::string_view rest = data.substr(at);
                pieces.push_back(graph_.piece_for(id, rest));
                pieces.back().end = ++links;
                at = static_cast<std::uint32_t>(data.size() - rest.size());
            }
        }
        starts.push_back(static_cast<std::uint32_t>(data.size()));
    }

    // The bounds, in the base, of the whole entries that `copy` brings to `at` and onwards.
    static std::span<const std::uint32_t> copied_entries(const Version& base, const DeltaCopy& copy,
                                                         std::uint32_t at) {
        if (copy.to > at) {
            return {};
        }
        const std::size_t from = copy.from + (at - copy.to);
        const auto first = std::ranges::lower_bound(base.starts, from);
        if (first == base.starts.end() || *first != from) {
            return {};
        }
        return {first, std::upper_bound(first, base.starts.end(), copy.from + copy.size)};
    }

    LinkGraph& graph_;
    const Pack& pack_;
    Node first_;
    std::uint32_t count_;
    // These are by rank, the place of an entry in the pack.
    std::span<Vertex> vertices_;
    std::vector<std::uint64_t> offsets_;
    std::vector<std::uint32_t> first_delta_;
    std::vector<std::uint32_t> next_delta_;
};

LinkGraph::LinkGraph(const std::vector<const Pack*>& packs) {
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
    std::vector<Scan> scans;
    scans.reserve(members_.size());
    for (Member& member : members_) {
        scans.emplace_back(*this, member);
    }
    for (std::size_t index = 0; index < scans.size(); ++index) {
        scans[index].run(members_[index]);
    }
}

LinkGraph::Node LinkGraph::node_of(const ObjectId& id) {
    // Always in the same order, so an object that is in several packs has one number.
    for (const Member& member : members_) {
        const IdTable& ids = member.pack->ids();
        const std::uint32_t first = member.position_by_prefix[member.prefix_of(id.raw())];
        for (std::uint32_t position = first; position < std::min(first + 3, ids.count()); ++position) {
            if (ids.raw_at(position) == id.raw()) {
                return member.node_by_position[position];
            }
        }
        if (const auto position = first < ids.count() ? ids.find(id) : std::nullopt) {
            return member.node_by_position[*position];
        }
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
    const Member& member = *std::prev(std::ranges::upper_bound(members_, node, {}, &Member::first));
    return member.pack->ids().at(vertices_[node].position);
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
        pieces.push_back({1, node_of(target_of_tag(id, object)), 0, 0, Piece::link});
    } else if (object.type == ObjectType::tree) {
        for (std::string_view rest = object.data; !rest.empty();) {
            pieces.push_back(piece_for(id, rest));
        }
    }
}

void LinkGraph::add_link(const Piece& piece, std::vector<Link>& links) {
    if (piece.target != none) {
        const auto type = piece.type == 0 ? std::nullopt : std::optional(static_cast<ObjectType>(piece.type));
        links.push_back({piece.target, type, piece.name_hash});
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
    const auto pieces = std::span(shelves_[vertex.shelf]).subspan(vertex.first_piece, vertex.piece_count);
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
