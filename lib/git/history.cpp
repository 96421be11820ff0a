#include "git/history.h"

#include <queue>

namespace maka::git {

const Commit* History::find(const ObjectId& id) {
    if (const auto known = by_id_.find(id); known != by_id_.end()) {
        return known->second;
    }
    // Most walks end sooner than the graph would open.
    constexpr std::size_t short_walk = 16;
    if (!graph_ && commits_.size() >= short_walk) {
        graph_.emplace(objects_.directories().front(), objects_.hash());
    }
    std::optional<Commit> commit = graph_ ? graph_->find(id) : std::nullopt;
    if (!commit) {
        if (const auto object = objects_.find(id); object && object->type == ObjectType::commit) {
            commit = parse_commit(id, *object);
        }
    }
    return by_id_[id] = commit ? &commits_.emplace_back(std::move(*commit)) : nullptr;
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
