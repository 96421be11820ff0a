// Finds the tags that follow a fetch: those that name an object which the fetch brings.
#pragma once

#include "git/objects/history.h"
#include "git/refs/ref_snapshot.h"

#include <functional>

namespace maka::transfer {

class TagIndex {
public:
    // Reads a tag object, and returns the id of the object that it names.
    using TagReader = std::function<git::ObjectId(const git::ObjectId& tag)>;

    // Takes in a ref, which must be peeled. Only those below `refs/tags/` count.
    void add(const git::RefView& ref);

    // Whether any tag, annotated or not, leads to the object.
    [[nodiscard]] bool leads_to(const git::ObjectId& target) const { return by_target_.contains(target); }
    // Adds each tag object on the way from a ref to `target`, those in the middle of a chain too.
    void add_tag_objects(const git::ObjectId& target, const TagReader& read, git::IdSet& tags) const;
    // The annotated tags that a repository lacks although it has their targets.
    [[nodiscard]] std::vector<git::ObjectId> missing_from(git::ObjectDatabase& objects) const;

private:
    // The values of the refs, by the object at the end of their chains.
    git::IdMap<std::vector<git::ObjectId>> by_target_;
};

} // namespace maka::transfer
