// What a destination provably has. That an object is there does not prove that all it points to is there too:
// an interrupted transfer or a prune leaves gaps. Only being reachable from a ref does.
#pragma once

#include "git/objects/open_repository.h"

#include <optional>
#include <queue>
#include <vector>

namespace maka::transfer {

class Haves {
public:
    // `likely_tips` are values that refs of the destination have now. When they settle every question, as for
    // most pushes, the other refs are never read. `destination` must outlive this.
    Haves(git::OpenRepository& destination, const std::vector<git::ObjectId>& likely_tips);

    // For refs that are not the destination's own: `all_tips` lists their values, if it comes to that.
    Haves(git::OpenRepository& destination, const std::vector<git::ObjectId>& likely_tips,
          std::function<std::vector<git::ObjectId>()> all_tips);

    [[nodiscard]] git::OpenRepository& destination() const { return destination_; }

    // Whether the object is a ref's value, or a commit in a ref's history. Where commit dates are out of
    // order it may say no wrongly, which only makes a transfer larger.
    bool contains(const git::ObjectId& id);
    // Walks a little further into the history. True if `contains` would now say yes to a commit to which it
    // has said no.
    bool revise();
    // Whether the destination has no ref at all.
    bool is_empty() { return reached_.empty() && tips().empty(); }
    // The values of the destination's refs, and of its alternates' refs.
    const std::vector<git::ObjectId>& tips();

private:
    void enqueue(const git::ObjectId& id);
    void enqueue_parents(const git::Commit& commit);
    void step();

    git::OpenRepository& destination_;
    std::function<std::vector<git::ObjectId>()> all_tips_;
    git::IdSet reached_;
    std::optional<std::vector<git::ObjectId>> tips_;
    git::IdSet enqueued_;
    std::priority_queue<git::DatedCommit> queue_;
    bool walk_has_begun_ = false;
    // Commits that the destination has, but that the walk from its refs has not come to.
    std::vector<git::ObjectId> denied_;
    std::int64_t oldest_denied_ = INT64_MAX;
};

// The values of a repository's refs, and of those of the repositories that it borrows objects from.
std::vector<git::ObjectId> tips_of(const git::Repository& repository);

} // namespace maka::transfer
