// A ref command, together with what its objects show about it.
#pragma once

#include "git/objects/revisions.h"
#include "receive/push.h"

namespace maka::receive {

struct Update : RefCommand {
    // The grant that it needs: `write`, `force` or `remove`.
    admission::Action action = admission::Action::write;
    // How the new id stands to the old one. Only a ref that has both, and is not a tag, has this.
    std::optional<git::Relation> relation = std::nullopt;

    // The back end fills in the rest before it judges.
    bool names_commit = true;
    // For a tag object: the object at the end of its chain.
    std::optional<git::ObjectId> peeled = std::nullopt;
    // The new history ends at the boundary of a shallow clone, and the destination lacks what lies behind.
    bool is_cut_off = false;
};

// Works out the action. To change a tag, or to move any other ref but forward, is to force it.
Update classify(RefCommand command, git::OpenRepository& objects);

// The ids that the updates bring in.
std::vector<git::ObjectId> new_ids_of(const std::vector<Update>& updates);

} // namespace maka::receive
