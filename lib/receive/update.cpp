#include "receive/update.h"

namespace maka::receive {

Update classify(RefCommand command, git::OpenRepository& objects) {
    using admission::Action;
    Update update{std::move(command)};
    if (!update.to) {
        update.action = Action::remove;
    } else if (update.from) {
        if (!update.name.starts_with("refs/tags/")) {
            update.relation = relate(objects, *update.from, *update.to);
        }
        update.action = update.relation == git::Relation::fast_forward ? Action::write : Action::force;
    }
    return update;
}

std::vector<git::ObjectId> new_ids_of(const std::vector<Update>& updates) {
    std::vector<git::ObjectId> ids;
    for (const Update& update : updates) {
        if (update.to) {
            ids.push_back(*update.to);
        }
    }
    return ids;
}

} // namespace maka::receive
