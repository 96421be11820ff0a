#include "transfer/objects/object_copy.h"

#include "transfer/objects/pack_assembly.h"

#include <algorithm>
#include <map>

namespace maka::transfer {
namespace {

// An object above this size keeps its form, loose or packed, so that it is not compressed again, unless it
// may become a delta.
constexpr std::uint64_t largest_to_convert = 1U << 20U;
// Making a delta holds two versions and the result in memory, which must stay under 128 MiB.
constexpr std::uint64_t largest_version_to_convert = 32U << 20U;

std::optional<git::PackedObject> place_of(const ListedObject& object, git::ObjectDatabase& source) {
    return object.packed ? object.packed : source.find_packed(object.id);
}

const git::Pack* largest_pack_wanted_whole(const ObjectList& objects) {
    // Counting the objects is not enough: one that is listed twice would let a private one slip through.
    std::map<const git::Pack*, std::vector<bool>> wanted;
    for (const ListedObject& object : objects) {
        if (object.packed) {
            const auto& [pack, position] = *object.packed;
            wanted.try_emplace(pack, pack->ids().count()).first->second[position] = true;
        }
    }
    const git::Pack* largest = nullptr;
    for (const auto& [pack, positions] : wanted) {
        if (std::find(positions.begin(), positions.end(), false) == positions.end() &&
            (largest == nullptr || pack->data().bytes().size() > largest->data().bytes().size())) {
            largest = pack;
        }
    }
    return largest;
}

// A pack that the source only borrows may be a replica's.
git::Sharing sharing_for(const git::Pack& pack, const git::ObjectDatabase& source,
                         const CopyOptions& options) {
    return pack.stem().starts_with(source.directories().front() + "/pack/")
               ? options.sharing
               : std::min(options.sharing, git::Sharing::reflink);
}

// How many of the objects that no pack holds are versions of each path.
class LooseVersions {
public:
    void add(const ListedObject& object) {
        if (!object.packed && object.path_hash != 0) {
            ++counts_[object.path_hash];
        }
    }

    [[nodiscard]] std::uint64_t largest_to_pack(const ListedObject& object) const {
        const auto found = counts_.find(object.path_hash);
        return found != counts_.end() && found->second > 1 ? largest_version_to_convert : largest_to_convert;
    }

private:
    boost::unordered_flat_map<std::uint32_t, std::size_t> counts_;
};

// Copies the object as a loose file. False if it belongs in the pack instead.
bool copy_as_loose(git::ObjectDatabase& source, ListedObject& object, bool prefer_pack,
                   const LooseVersions& versions, git::Sharing sharing, git::IncomingObjects& incoming) {
    if (auto loose = object.packed ? std::nullopt : source.find_loose(object.id)) {
        if (prefer_pack && loose->size() <= versions.largest_to_pack(object)) {
            return false;
        }
        if (git::passes_check([&] {
                git::expect_type(object.id, loose->type(), object.type.value_or(loose->type()));
                incoming.add_loose(object.id, std::move(*loose), sharing);
            })) {
            return true;
        }
    }
    if (!object.packed) {
        source.type_of(object.id); // Finds the pack, if `git gc` has just made it.
        object.packed = source.find_packed(object.id);
    }
    if (object.packed && (prefer_pack || source.rough_size_of(object.id) > largest_to_convert)) {
        return false;
    }
    incoming.add_loose(object.id, read_listed(source, object));
    return true;
}

} // namespace

std::size_t unpack_limit(const git::Config& config, std::string_view key) {
    constexpr std::int64_t default_of_git = 100;
    const std::int64_t limit =
        config.integer(key).value_or(config.integer("transfer.unpackLimit").value_or(-1));
    return static_cast<std::size_t>(limit < 0 ? default_of_git : limit);
}

void verify_ahead(git::ObjectDatabase& source, const ObjectList& list, std::size_t unpack_limit) {
    ObjectList reused;
    for (const ListedObject& object : list) {
        if (const auto packed = place_of(object, source);
            packed && (list.size() >= unpack_limit || source.rough_size_of(object.id) > largest_to_convert)) {
            reused.push_back({.id = object.id, .packed = packed});
        }
    }
    verify_packed(reused);
}

void copy_objects(git::ObjectDatabase& source, const ObjectList& list, const CopyOptions& options,
                  git::IncomingObjects& incoming, Progress& progress) {
    const bool is_many = list.size() >= options.unpack_limit;
    ObjectList objects = list;
    for (ListedObject& object : objects) {
        object.packed = is_many ? place_of(object, source) : std::nullopt;
    }

    const git::Pack* whole = largest_pack_wanted_whole(objects);
    // The objects of a damaged pack go one by one, since the damaged ones may have other copies.
    if (whole != nullptr &&
        git::passes_check([&] { incoming.add_whole_pack(*whole, sharing_for(*whole, source, options)); })) {
        progress.advance(whole->ids().count());
        const bool is_all = whole->ids().count() == objects.size();
        const git::IdSet repeated =
            is_all ? git::IdSet() : git::IdSet(options.in_last_pack.begin(), options.in_last_pack.end());
        std::erase_if(objects, [&](const ListedObject& object) {
            return object.packed && object.packed->pack == whole && !repeated.contains(object.id);
        });
    }

    const bool prefer_pack = objects.size() >= options.unpack_limit;
    LooseVersions versions;
    for (const ListedObject& object : objects) {
        versions.add(object);
    }
    ObjectList for_pack;
    for (ListedObject& object : objects) {
        if (copy_as_loose(source, object, prefer_pack, versions, options.sharing, incoming)) {
            progress.advance();
        } else {
            for_pack.push_back(object);
        }
    }
    if (!for_pack.empty()) {
        incoming.add_pack(for_pack.size(), [&](git::PackWriter& writer) {
            assemble_pack(source, for_pack, writer, progress);
        });
    }
}

} // namespace maka::transfer
