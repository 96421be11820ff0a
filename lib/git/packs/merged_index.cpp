#include "git/packs/merged_index.h"

#include "platform/base/error.h"
#include "platform/base/heartbeat.h"

namespace maka::git {
namespace {

constexpr std::uint32_t free_slot = UINT32_MAX;

} // namespace

MergedIndex::MergedIndex(std::vector<const Pack*> packs) : packs_(std::move(packs)) {
    std::size_t count = 0;
    for (const Pack* pack : packs_) {
        count += pack->ids().count();
    }
    if (count > UINT32_MAX / 2) {
        throw Error(Fault::unknown_format, "the packs hold too many objects to index");
    }
    slots_.assign(2 * count + 1, {free_slot, 0});
    for (std::uint32_t number = 0; number < packs_.size(); ++number) {
        const IdTable& ids = packs_[number]->ids();
        for (std::uint32_t position = 0; position < ids.count(); ++position) {
            if (Place& slot = slots_[slot_for(ids.raw_at(position))]; slot.pack == free_slot) {
                slot = {number, position};
            }
        }
        platform::beat();
    }
}

std::size_t MergedIndex::slot_for(std::string_view id) const {
    std::size_t slot = number_at<std::uint32_t>(id, 0) * std::uint64_t{slots_.size()} >> 32U;
    while (slots_[slot].pack != free_slot &&
           packs_[slots_[slot].pack]->ids().raw_at(slots_[slot].position) != id) {
        slot = slot + 1 < slots_.size() ? slot + 1 : 0;
    }
    return slot;
}

std::optional<MergedIndex::Place> MergedIndex::find(const ObjectId& id) const {
    const Place& slot = slots_[slot_for(id.raw())];
    return slot.pack == free_slot ? std::nullopt : std::optional(slot);
}

} // namespace maka::git
