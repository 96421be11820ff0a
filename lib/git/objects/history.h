// Commits as they are stored, with no grafts or replacements, and the question of who descends from whom.
#pragma once

#include "git/formats/commit_graph.h"
#include "git/objects/object_database.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include <deque>
#include <optional>

namespace maka::git {

using IdSet = boost::unordered_flat_set<ObjectId>;
template <typename Value>
using IdMap = boost::unordered_flat_map<ObjectId, Value>;

class History {
public:
    // `objects` must outlive this.
    explicit History(ObjectDatabase& objects) : objects_(objects) {}

    [[nodiscard]] ObjectDatabase& objects() const { return objects_; }

    // Returns null if the object is missing or is not a commit. The result lives as long as the `History`.
    const Commit* find(const ObjectId& id);
    // Like `find`, but never reads the commit-graph, which may be wrong despite its checksum: git copies from
    // an old graph into a new one unchecked. What a transfer sends must be worked out with this.
    const Commit* find_stored(const ObjectId& id);
    // A commit counts as its own ancestor. A missing commit ends its line, as in a shallow clone.
    bool is_ancestor(const ObjectId& ancestor, const ObjectId& descendant);

private:
    // Returns null until the walk is long enough to repay opening and checking the graph.
    const CommitGraph* graph();

    ObjectDatabase& objects_;
    std::optional<CommitGraph> graph_;
    bool graph_is_checked_ = false;
    std::deque<Commit> commits_;
    IdMap<const Commit*> stored_;
    IdMap<const Commit*> from_graph_;
};

// For a queue that gives the newest commit first.
struct DatedCommit {
    const Commit* commit;
    ObjectId id;
    bool operator<(const DatedCommit& other) const { return commit->time < other.commit->time; }
};

} // namespace maka::git
