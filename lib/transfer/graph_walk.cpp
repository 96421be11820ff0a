#include "transfer/graph_walk.h"

#include "git/link_graph.h"
#include "platform/parallel.h"
#include "platform/pulse.h"

#include <atomic>
#include <span>

namespace maka::transfer {
namespace {

using git::LinkGraph;
using git::ObjectType;
using Link = LinkGraph::Link;

class GraphWalk {
public:
    GraphWalk(Endpoint& source, Holdings& holdings)
        : objects_(source.objects), holdings_(holdings), graph_(objects_.packs()), seen_(graph_.size()) {}

    ObjectList run(const std::vector<git::ObjectId>& wanted) {
        std::vector<Link> tips;
        tips.reserve(wanted.size());
        for (const git::ObjectId& id : wanted) {
            tips.push_back({graph_.node_of(id), std::nullopt, 0});
        }
        list_.reserve(holdings_.is_empty() ? graph_.size() : 0);
        walk_history(std::move(tips));
        // First, so that what they hold counts as seen.
        walk_content(held_roots_, false);
        walk_content(roots_, true);
        return std::move(list_);
    }

private:
    // False if it has been seen before.
    bool enter(const Link& link) {
        if (link.target >= graph_.size()) {
            return seen_unpacked_.insert(graph_.id_of(link.target)).second;
        }
        const bool is_new = !seen_[link.target];
        seen_[link.target] = true;
        return is_new;
    }

    ObjectType type_of(const Link& link) {
        const auto type = link.target < graph_.size() ? graph_.type_of(link.target)
                                                      : objects_.type_of(graph_.id_of(link.target));
        if (!type) {
            objects_.missing(graph_.id_of(link.target));
        }
        if (link.type && link.type != type) {
            git::damaged_object(graph_.id_of(link.target), "is not of the type that a link to it says");
        }
        return *type;
    }

    void take_links(LinkGraph::Node node, std::vector<Link>& links) {
        platform::beat();
        if (node < graph_.size()) {
            graph_.take_links(node, links);
        } else {
            const git::ObjectId id = graph_.id_of(node);
            graph_.add_links(id, objects_.read(id), links);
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
            } else if (!holdings_.reach(id)) {
                list_.push_back({id});
                take_links(link.target, pending);
            } else if (type == ObjectType::commit) {
                of_held.clear();
                take_links(link.target, of_held);
                held_roots_.push_back(of_held.front());
            }
        }
    }

    void walk_content(const std::vector<Link>& roots, bool is_listed) {
        // Here a link's hash is that of its whole path.
        std::vector<Link> pending(roots.rbegin(), roots.rend());
        while (!pending.empty()) {
            const Link link = pending.back();
            pending.pop_back();
            if (!enter(link)) {
                continue;
            }
            if (is_listed) {
                list_.push_back({graph_.id_of(link.target), link.name_hash});
            }
            if (type_of(link) == ObjectType::tree) {
                const std::size_t first = pending.size();
                take_links(link.target, pending);
                for (Link& entry : std::span(pending).subspan(first)) {
                    entry.name_hash ^= link.name_hash * path_hash_factor;
                }
            }
        }
    }

    git::ObjectDatabase& objects_;
    Holdings& holdings_;
    LinkGraph graph_;
    std::vector<bool> seen_;
    git::IdSet seen_unpacked_;
    std::vector<Link> roots_;
    // The trees of the commits at which the walk stopped, because the destination has them.
    std::vector<Link> held_roots_;
    ObjectList list_;
};

} // namespace

ObjectList walk_link_graph(Endpoint& source, Holdings& holdings, const std::vector<git::ObjectId>& wanted) {
    // Parts of the walk keep only one processor busy, and the largest pack is likely to be wanted whole.
    const std::vector<const git::Pack*> packs = source.objects.packs();
    const bool verifies_ahead = !packs.empty() && holdings.is_empty() && platform::processor_count() > 1;
    std::atomic<bool> has_ended = false;
    ObjectList list;
    platform::parallel_for(verifies_ahead ? 2 : 1, 2, [&](std::size_t task) {
        if (task == 1) {
            return packs.front()->start_verifying(has_ended);
        }
        try {
            list = GraphWalk(source, holdings).run(wanted);
        } catch (...) {
            has_ended = true;
            throw;
        }
        has_ended = true;
    });
    return list;
}

} // namespace maka::transfer
