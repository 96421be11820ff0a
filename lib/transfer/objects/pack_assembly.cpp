#include "transfer/objects/pack_assembly.h"

#include "git/base/compression.h"
#include "git/formats/delta.h"
#include "git/packs/pack_verifier.h"
#include "platform/base/parallel.h"

#include <algorithm>
#include <map>
#include <utility>

namespace maka::transfer {
namespace {

struct Item {
    const ListedObject* object;
    std::uint64_t source_offset = 0;
    bool is_sound = false;
    // For a delta that names its base by offset.
    const Item* base = nullptr;
    // Zero until the entry is written.
    std::uint64_t new_offset = 0;
};

// The objects that come from one pack, in that pack's order.
class PackShare {
public:
    void add(const ListedObject& object, const git::PackedObject& packed) {
        pack_ = packed.pack;
        items_.push_back({&object, pack_->offset_at(packed.position)});
    }

    // Adds to `fresh` the entries that cannot be reused.
    void find_bases(std::vector<Item*>& fresh) {
        std::ranges::sort(items_, {}, &Item::source_offset);
        std::vector<std::uint32_t> positions;
        for (const Item& item : items_) {
            offsets_.push_back(item.source_offset);
            positions.push_back(item.object->packed.value().position);
        }
        const std::vector<bool> is_sound = pack_->verifier().verify(positions);
        for (std::size_t index = 0; index < items_.size(); ++index) {
            items_[index].is_sound = is_sound[index];
        }
        for (Item& item : items_) {
            if (!item.is_sound || !find_base(item)) {
                fresh.push_back(&item);
            }
        }
    }

    void write_reused(git::PackWriter& writer, Progress& progress) {
        const std::vector<git::PackExtent> extents = pack_->extents_at(offsets_);
        const std::string_view bytes = pack_->data().bytes();
        for (std::size_t index = 0; index < items_.size(); ++index) {
            Item& item = items_[index];
            if (item.new_offset != 0) {
                continue;
            }
            const git::ObjectId& id = item.object->id;
            const std::string_view stored =
                bytes.substr(item.source_offset, extents[index].end - item.source_offset);
            if (item.base == nullptr) {
                item.new_offset =
                    writer.add_stored(id, stored, pack_->crc_at(item.object->packed.value().position));
            } else {
                const git::PackEntry entry = pack_->entry_at(item.source_offset);
                item.new_offset = writer.add_delta(id, item.base->new_offset, entry.size,
                                                   stored.substr(entry.data_offset - item.source_offset));
            }
            progress.advance();
        }
    }

private:
    // False for a delta whose base stays behind, or is damaged and so goes with other content.
    bool find_base(Item& item) const {
        const git::PackEntry entry = pack_->entry_at(item.source_offset);
        const std::optional<std::uint64_t> offset = pack_->base_of(entry);
        const Item* base = offset ? item_at(*offset) : nullptr;
        item.base = entry.base_offset ? base : nullptr;
        return entry.type || (base != nullptr && base->is_sound);
    }

    [[nodiscard]] const Item* item_at(std::uint64_t offset) const {
        const auto found = std::ranges::lower_bound(offsets_, offset);
        return found != offsets_.end() && *found == offset
                   ? &items_[static_cast<std::size_t>(found - offsets_.begin())]
                   : nullptr;
    }

    const git::Pack* pack_ = nullptr;
    std::vector<Item> items_;
    std::vector<std::uint64_t> offsets_;
};

struct Fresh {
    Item* item;
    git::Object object;
    // Whether the one before it is worth trying as a base.
    bool may_be_alike = false;
    // Of the delta in `compressed`. Without one, that is a whole entry.
    std::optional<std::size_t> delta_size = std::nullopt;
    std::string compressed = {};
};

// The first of the batch has been written already, and is there only as a base.
void write_batch(std::vector<Fresh>& batch, std::size_t bytes, git::PackWriter& writer) {
    constexpr std::size_t bytes_worth_a_thread = 128U << 10U;
    const std::size_t threads = bytes < bytes_worth_a_thread
                                    ? 1
                                    : std::min(platform::processor_count(), 1 + bytes / bytes_worth_a_thread);
    platform::parallel_for(batch.size() - 1, threads, [&](std::size_t before) {
        Fresh& fresh = batch[before + 1];
        const std::string& base = batch[before].object.data;
        if (const auto delta = fresh.may_be_alike ? git::make_delta(base, fresh.object.data) : std::nullopt) {
            fresh.delta_size = delta->size();
            git::append_deflated(fresh.compressed, *delta, git::Effort::packed);
        } else {
            fresh.compressed = git::PackWriter::entry_for(fresh.object);
        }
    });
    for (std::size_t index = 1; index < batch.size(); ++index) {
        const Fresh& fresh = batch[index];
        const git::ObjectId& id = fresh.item->object->id;
        fresh.item->new_offset =
            fresh.delta_size
                ? writer.add_delta(id, batch[index - 1].item->new_offset, *fresh.delta_size, fresh.compressed)
                : writer.add_stored(id, fresh.compressed, git::crc_of(fresh.compressed));
    }
    batch.erase(batch.begin(), batch.end() - 1);
    std::string().swap(batch.front().compressed);
}

// Each version of a path becomes a delta of the one before it.
void write_fresh(git::ObjectDatabase& source, std::vector<Item*> items, git::PackWriter& writer,
                 Progress& progress) {
    constexpr std::size_t longest_chain = 50;
    constexpr std::size_t largest_for_delta = 64U << 20U;
    constexpr std::size_t bytes_per_batch = 2U << 20U;
    std::ranges::sort(items, {},
                      [](const Item* item) { return std::pair(item->object->path_hash, item->object); });
    std::vector<Fresh> batch(1);
    std::size_t bytes = 0;
    std::size_t chain = 0;
    for (Item* item : items) {
        Fresh fresh{item, read_listed(source, *item->object)};
        const Fresh& previous = batch.back();
        fresh.may_be_alike =
            previous.item != nullptr && item->object->path_hash != 0 &&
            previous.item->object->path_hash == item->object->path_hash &&
            previous.object.type == fresh.object.type && chain < longest_chain &&
            std::max(previous.object.data.size(), fresh.object.data.size()) <= largest_for_delta;
        chain = fresh.may_be_alike ? chain + 1 : 0;
        bytes += fresh.object.data.size();
        batch.push_back(std::move(fresh));
        if (bytes >= bytes_per_batch || item == items.back()) {
            write_batch(batch, std::exchange(bytes, 0), writer);
        }
        progress.advance();
    }
}

} // namespace

git::Object read_listed(git::ObjectDatabase& source, const ListedObject& object) {
    git::Object content = source.read(object.id);
    git::expect_type(object.id, content.type, object.type.value_or(content.type));
    return content;
}

void verify_packed(const ObjectList& objects) {
    std::map<const git::Pack*, std::vector<std::uint32_t>> by_pack;
    for (const ListedObject& object : objects) {
        if (object.packed) {
            by_pack[object.packed->pack].push_back(object.packed->position);
        }
    }
    const std::vector<std::pair<const git::Pack*, std::vector<std::uint32_t>>> shares(
        std::move_iterator(by_pack.begin()), std::move_iterator(by_pack.end()));
    platform::compute_in_parallel(shares.size(), [&](std::size_t index) {
        git::PackVerifier& verifier = shares[index].first->verifier();
        verifier.verify(shares[index].second);
        verifier.remember();
    });
}

void assemble_pack(git::ObjectDatabase& source, const ObjectList& objects, git::PackWriter& writer,
                   Progress& progress) {
    verify_packed(objects);
    std::vector<Item> loose;
    std::map<std::string_view, PackShare> shares;
    for (const ListedObject& object : objects) {
        if (object.packed) {
            shares[object.packed->pack->stem()].add(object, *object.packed);
        } else {
            loose.push_back({&object});
        }
    }
    std::vector<Item*> fresh;
    fresh.reserve(loose.size());
    for (Item& item : loose) {
        fresh.push_back(&item);
    }
    for (auto& [stem, share] : shares) {
        share.find_bases(fresh);
    }
    // Reused entries go first, so that every base comes before the deltas that name it by offset.
    write_fresh(source, std::move(fresh), writer, progress);
    for (auto& [stem, share] : shares) {
        share.write_reused(writer, progress);
    }
}

} // namespace maka::transfer
