#include "transfer/objects/graph_walk.h"

#include "git/objects/link_graph.h"
#include "git/packs/pack_verifier.h"
#include "platform/base/heartbeat.h"
#include "platform/base/parallel.h"

#include <atomic>
#include <span>

namespace maka::transfer {
namespace {

using git::LinkGraph;
using git::ObjectType;
using Link = LinkGraph::Link;
using Hashing = LinkGraph::Hashing;

// A walk keeps only one processor busy, so the others start to verify a pack that will need it.
void while_verifying(const git::Pack* pack, const std::function<void()>& walk) {
    std::atomic<bool> has_ended = false;
    platform::compute_in_parallel(pack != nullptr ? 2 : 1, [&](std::size_t task) {
        if (task == 1 && pack != nullptr) {
            return pack->verifier().work_ahead(has_ended);
        }
        try {
            walk();
        } catch (...) {
            has_ended = true;
            throw;
        }
        has_ended = true;
    });
}

class GraphWalk {
public:
    GraphWalk(git::OpenRepository& source, Haves& haves)
        : objects_(source.objects), haves_(haves), packs_(objects_.packs()),
          graph_(packs_, haves.is_empty() ? Hashing::during_scan : Hashing::on_demand), seen_(graph_.size()),
          is_linked_within_(packs_.empty() ? 0 : packs_.front()->ids().count()) {}

    ObjectList run(const std::vector<git::ObjectId>& wanted) {
        std::vector<Link> tips;
        tips.reserve(wanted.size());
        for (const git::ObjectId& id : wanted) {
            tips.push_back({graph_.node_of(id), std::nullopt, 0});
        }
        list_.reserve(haves_.is_empty() ? graph_.size() : 0);
        walk_history(std::move(tips));
        // A forge's repository, with its pull requests, may hold far more than a clone wants.
        const bool takes_most_commits = 4 * list_.size() >= 3 * graph_.commit_count();
        graph_.read_trees(takes_most_commits ? Hashing::during_scan : Hashing::on_demand);
        while_verifying(takes_most_commits && !packs_.empty() ? packs_.front() : nullptr, [&] {
            // The destination's trees go first, so that what they hold counts as seen.
            walk_content(held_roots_, Content::held);
            walk_content(roots_, Content::wanted);
        });
        graph_.verify(std::move(followed_));
        if (haves_.is_empty() && !leaves_largest_pack_) {
            note_closure();
        }
        return std::move(list_);
    }

private:
    // What the walk has seen of the largest pack.
    void note_closure() const {
        git::PackClosure closure{std::vector<bool>(is_linked_within_.size()), {}};
        for (LinkGraph::Node node = 0; node < is_linked_within_.size(); ++node) {
            closure.members[graph_.place_of(node).position] = seen_[node];
            if (seen_[node] && !is_linked_within_[node]) {
                closure.roots.push_back(graph_.place_of(node).position);
            }
        }
        if (!closure.roots.empty()) {
            packs_.front()->verifier().set_closure(std::move(closure));
        }
    }

    // Marks the link's target as seen. False if it had been seen before.
    bool enter(const Link& link) {
        if (link.target >= graph_.size()) {
            return seen_unpacked_.insert(graph_.id_of(link.target)).second;
        }
        const bool is_new = !seen_[link.target];
        seen_[link.target] = true;
        return is_new;
    }

    [[nodiscard]] std::optional<git::PackedObject> place_of(const Link& link) const {
        return link.target < graph_.size() ? std::optional(graph_.place_of(link.target)) : std::nullopt;
    }

    // Very many links may lead to one loose file.
    ObjectType type_of_unpacked(const git::ObjectId& id) {
        if (const auto known = unpacked_types_.find(id); known != unpacked_types_.end()) {
            return known->second;
        }
        const std::optional<ObjectType> type = objects_.type_of(id);
        if (!type) {
            objects_.missing(id);
        }
        return unpacked_types_[id] = *type;
    }

    ObjectType type_of(const Link& link) {
        const ObjectType type = link.target < graph_.size() ? graph_.type_of(link.target)
                                                            : type_of_unpacked(graph_.id_of(link.target));
        if (link.type && link.type != type) {
            git::expect_type(graph_.id_of(link.target), type, *link.type);
        }
        return type;
    }

    void take_links(LinkGraph::Node node, std::vector<Link>& links) {
        platform::beat();
        if (node >= graph_.size()) {
            const git::ObjectId id = graph_.id_of(node);
            return graph_.add_links(id, objects_.read(id), links);
        }
        const std::size_t first = links.size();
        graph_.take_links(node, links);
        followed_.push_back(node);
        if (node >= is_linked_within_.size()) {
            return;
        }
        for (const Link& link : std::span(links).subspan(first)) {
            if (link.target < is_linked_within_.size()) {
                is_linked_within_[link.target] = true;
            } else {
                leaves_largest_pack_ = true;
            }
        }
    }

    // Lists commits and tags, and sets trees and blobs aside.
    void walk_history(std::vector<Link> pending) {
        std::vector<Link> of_held;
        // By breadth, which keeps commits of one age together.
        for (std::size_t next = 0; next < pending.size(); ++next) {
            const Link link = pending[next];
            const ObjectType type = type_of(link);
            const git::ObjectId id = graph_.id_of(link.target);
            if (type == ObjectType::tree || type == ObjectType::blob) {
                roots_.push_back({link.target, type, root_path_hash});
            } else if (!enter(link)) {
                continue;
            } else if (!haves_.contains(id)) {
                list_.push_back({id, 0, type, place_of(link)});
                take_links(link.target, pending);
            } else if (type == ObjectType::commit) {
                of_held.clear();
                take_links(link.target, of_held);
                held_roots_.push_back(of_held.front());
            }
        }
    }

    enum class Content { held, wanted };

    void walk_content(const std::vector<Link>& roots, Content content) {
        // Here a link's hash is that of its whole path.
        std::vector<Link> pending(roots.rbegin(), roots.rend());
        // For each tree above the next link, where its entries start in `pending`.
        std::vector<std::size_t> levels;
        while (!pending.empty()) {
            while (!levels.empty() && levels.back() >= pending.size()) {
                levels.pop_back();
            }
            const Link link = pending.back();
            pending.pop_back();
            // The type is checked for every link, since two links to one object may disagree.
            const ObjectType type = type_of(link);
            if (!enter(link)) {
                continue;
            }
            const git::ObjectId id = graph_.id_of(link.target);
            if (content == Content::wanted) {
                list_.push_back({id, link.name_hash, type, place_of(link)});
            }
            if (type == ObjectType::tree) {
                expect_tree_depth(id, levels.size());
                const std::size_t first = levels.emplace_back(pending.size());
                take_links(link.target, pending);
                for (Link& entry : std::span(pending).subspan(first)) {
                    entry.name_hash ^= link.name_hash * path_hash_factor;
                }
            }
        }
    }

    git::ObjectDatabase& objects_;
    Haves& haves_;
    // The source's packs as they were at the start. `git gc` may add others meanwhile, which reorders the
    // database's list.
    std::vector<const git::Pack*> packs_;
    LinkGraph graph_;
    std::vector<bool> seen_;
    git::IdSet seen_unpacked_;
    git::IdMap<ObjectType> unpacked_types_;
    std::vector<LinkGraph::Node> followed_;
    // For the nodes of the largest pack, which come first: whether one of them links to it.
    std::vector<bool> is_linked_within_;
    bool leaves_largest_pack_ = false;
    std::vector<Link> roots_;
    // The trees of the commits at which the walk stopped, because the destination has them.
    std::vector<Link> held_roots_;
    ObjectList list_;
};

} // namespace

ObjectList walk_link_graph(git::OpenRepository& source, Haves& haves,
                           const std::vector<git::ObjectId>& wanted) {
    return GraphWalk(source, haves).run(wanted);
}

} // namespace maka::transfer
