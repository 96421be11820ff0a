#include "git/objects/history.h"

#include "platform/base/heartbeat.h"

#include <queue>

namespace maka::git {

const CommitGraph* History::graph() {
    constexpr std::size_t short_walk = 16;
    constexpr std::size_t bytes_hashed_in_the_time_of_a_read = 4096;
    if (!graph_ && commits_.size() >= short_walk) {
        graph_.emplace(objects_.directories().front(), objects_.hash());
    }
    if (!graph_) {
        return nullptr;
    }
    if (!graph_is_checked_ &&
        commits_.size() >= graph_->size_in_bytes() / bytes_hashed_in_the_time_of_a_read) {
        graph_->drop_damaged_layers();
        graph_is_checked_ = true;
    }
    return graph_is_checked_ ? &*graph_ : nullptr;
}

const Commit* History::find(const ObjectId& id) {
    platform::beat();
    if (const auto known = from_graph_.find(id); known != from_graph_.end()) {
        return known->second;
    }
    const CommitGraph* cache = stored_.contains(id) ? nullptr : graph();
    if (auto commit = cache != nullptr ? cache->find(id) : std::nullopt) {
        return from_graph_[id] = &commits_.emplace_back(std::move(*commit));
    }
    return find_stored(id);
}

const Commit* History::find_stored(const ObjectId& id) {
    if (const auto known = stored_.find(id); known != stored_.end()) {
        return known->second;
    }
    const std::optional<Object> object = objects_.find(id);
    const bool is_commit = object && object->type == ObjectType::commit;
    return stored_[id] = is_commit ? &commits_.emplace_back(parse_commit(id, *object)) : nullptr;
}

bool History::is_ancestor(const ObjectId& ancestor, const ObjectId& descendant) {
    // The answer lies on a path of commits that `ancestor` does not reach, so the walk goes down from both
    // and ends when none of those is left. Dates only decide how soon that is.
    struct Step : DatedCommit {
        bool below_ancestor;
    };
    std::priority_queue<Step, std::vector<Step>, std::less<DatedCommit>> queue;
    IdMap<bool> below_ancestor;
    std::size_t open_steps = 0;
    const auto visit = [&](const ObjectId& id, bool below) {
        const auto [entry, is_new] = below_ancestor.try_emplace(id, below);
        const Commit* commit = is_new || (below && !entry->second) ? find(id) : nullptr;
        if (commit != nullptr) {
            entry->second = below;
            queue.push({{commit, id}, below});
            open_steps += below ? 0 : 1;
        }
    };
    visit(ancestor, true);
    visit(descendant, false);
    while (open_steps > 0) {
        const Step step = queue.top();
        queue.pop();
        open_steps -= step.below_ancestor ? 0 : 1;
        if (below_ancestor[step.id] != step.below_ancestor) {
            continue;
        }
        if (!step.below_ancestor && std::ranges::count(step.commit->parents, ancestor) > 0) {
            return true;
        }
        for (const ObjectId& parent : step.commit->parents) {
            visit(parent, step.below_ancestor);
        }
    }
    return ancestor == descendant;
}

} // namespace maka::git
