#include "transfer/objects/tag_index.h"

namespace maka::transfer {

void TagIndex::add(const git::RefView& ref) {
    if (ref.name.starts_with("refs/tags/")) {
        by_target_[ref.peeled.value_or(ref.id)].push_back(ref.id);
    }
}

void TagIndex::add_tag_objects(const git::ObjectId& target, const TagReader& read, git::IdSet& tags) const {
    const auto found = by_target_.find(target);
    if (found == by_target_.end()) {
        return;
    }
    for (git::ObjectId id : found->second) {
        while (id != target && tags.insert(id).second) {
            id = read(id);
        }
    }
}

std::vector<git::ObjectId> TagIndex::missing_from(git::ObjectDatabase& objects) const {
    std::vector<git::ObjectId> missing;
    for (const auto& [target, values] : by_target_) {
        for (const git::ObjectId& id : values) {
            if (id != target && objects.seems_to_have(target) && !objects.seems_to_have(id)) {
                missing.push_back(id);
            }
        }
    }
    return missing;
}

} // namespace maka::transfer
