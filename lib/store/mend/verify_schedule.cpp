#include "store/mend/verify_schedule.h"

#include "catalog/model/json.h"

namespace maka::store {
namespace {

struct Rotation {
    std::string last;
};

void list_fields(const wire::Fields<Rotation>& field) {
    field("last", &Rotation::last);
}

} // namespace

std::set<std::string> take_from_rotation(Store& store, const std::vector<std::string>& names,
                                         std::size_t count) {
    if (count == 0 || count >= names.size()) {
        return {names.begin(), count == 0 ? names.begin() : names.end()};
    }
    const std::unique_ptr<catalog::Lease> lease = store.lease("rotation");
    const catalog::Value& stored = lease->reading().value;
    Rotation rotation =
        catalog::unless_damaged([&] {
            return stored ? std::optional(wire::from_document<Rotation>(*stored, "the catalog's rotation"))
                          : std::nullopt;
        }).value_or(Rotation());
    std::set<std::string> chosen;
    for (auto next = std::ranges::upper_bound(names, rotation.last); chosen.size() < count; ++next) {
        next = next == names.end() ? names.begin() : next;
        rotation.last = *chosen.insert(*next).first;
    }
    if (lease->commit(wire::to_document(rotation))) {
        lease->release();
    }
    return chosen;
}

} // namespace maka::store
