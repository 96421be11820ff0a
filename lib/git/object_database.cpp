#include "git/object_database.h"

#include "git/compression.h"
#include "git/delta.h"
#include "platform/error.h"
#include "platform/path.h"
#include "platform/pulse.h"
#include "platform/text.h"

#include <git2/odb_backend.h>
#include <git2/oid.h>
#include <git2/sys/odb_backend.h>

#include <algorithm>
#include <set>
#include <utility>

namespace maka::git {
namespace {

// Git has it built in, so a sound repository may name it and not store it.
bool is_empty_tree(const ObjectId& id) {
    return id == id_of({ObjectType::tree, {}}, id.hash());
}

std::vector<std::string> list_pack_stems(const std::string& object_dir) {
    const std::string home = platform::join(object_dir, "pack");
    std::vector<std::string> stems;
    for (const auto& [name, kind] : platform::list_directory(home)) {
        // Files that start with a dot or `tmp_` are still being written.
        if (name.ends_with(".idx") && !name.starts_with('.') && !name.starts_with("tmp_")) {
            stems.push_back(platform::join(home, name.substr(0, name.rfind('.'))));
        }
    }
    return stems;
}

// Damage gives data that does not match the id.
Object rebuild(const Pack& pack, const std::vector<PackEntry>& chain) {
    const auto data_of = [&](const PackEntry& entry) {
        return inflated(pack.data().bytes().substr(entry.data_offset), entry.size).value_or("");
    };
    Object object{chain.back().type.value_or(ObjectType::blob), data_of(chain.back())};
    std::vector<DeltaCopy> copies;
    for (auto delta = chain.rbegin() + 1; delta != chain.rend(); ++delta) {
        const std::string base = std::exchange(object.data, {});
        apply_delta(base, data_of(*delta), SIZE_MAX, object.data, copies);
    }
    return object;
}

} // namespace

ObjectDatabase::ObjectDatabase(const Repository& repository)
    : directories_(repository.object_directories()), hash_(repository.hash) {}

void ObjectDatabase::close_backend(git_odb_backend* backend) {
    backend->free(backend);
}

bool ObjectDatabase::find_new_packs() {
    has_listed_packs_ = true;
    const std::size_t count_before = packs_.size();
    std::set<std::string_view> known;
    for (const OpenPack& open : packs_) {
        // A repack may bring back a name that it has removed.
        if (!open.is_gone) {
            known.insert(open.pack->stem());
        }
    }
    for (const std::string& directory : directories_) {
        // If a listed pack has vanished, its objects are in one that may be newer than the listing.
        std::set<std::string> vanished;
        for (bool must_list = true; std::exchange(must_list, false);) {
            for (const std::string& stem : list_pack_stems(directory)) {
                if (known.contains(stem)) {
                    continue;
                }
                if (auto pack = Pack::open(stem, hash_)) {
                    known.insert(pack->stem());
                    packs_.push_back({std::move(pack)});
                } else if (vanished.insert(stem).second) {
                    must_list = true;
                }
            }
        }
    }
    std::ranges::stable_sort(packs_, std::greater(),
                             [](const OpenPack& open) { return open.pack->ids().count(); });
    return packs_.size() > count_before;
}

std::vector<const Pack*> ObjectDatabase::packs() {
    if (!has_listed_packs_) {
        find_new_packs();
    }
    std::vector<const Pack*> present;
    for (const OpenPack& open : packs_) {
        if (!open.is_gone) {
            present.push_back(open.pack.get());
        }
    }
    return present;
}

std::optional<PackedObject> ObjectDatabase::find_packed(const ObjectId& id) {
    platform::beat();
    if (!has_listed_packs_) {
        find_new_packs();
    }
    for (std::size_t step = 0; step < packs_.size(); ++step) {
        const std::size_t index =
            step == 0 || last_hit_ == 0 ? step : 1 + (last_hit_ + step - 2) % (packs_.size() - 1);
        const OpenPack& open = packs_[index];
        if (const auto position = open.is_gone ? std::nullopt : open.pack->ids().find(id)) {
            last_hit_ = index == 0 ? last_hit_ : index;
            return PackedObject{open.pack.get(), *position};
        }
    }
    return std::nullopt;
}

std::optional<LooseObject> ObjectDatabase::find_loose(const ObjectId& id) const {
    for (const std::string& directory : directories_) {
        if (auto loose = unless_damaged([&] { return LooseObject::open(directory, id); })) {
            return loose;
        }
    }
    return std::nullopt;
}

bool ObjectDatabase::seems_to_have(const ObjectId& id) {
    return find_packed(id) || std::ranges::any_of(directories_, [&](const std::string& directory) {
               return platform::exists(loose_path(directory, id));
           });
}

std::uint64_t ObjectDatabase::rough_size_of(const ObjectId& id) {
    if (const auto packed = find_packed(id)) {
        return packed->pack->entry_at(packed->pack->offset_at(packed->position)).size;
    }
    const auto loose = find_loose(id);
    return loose ? loose->size() : 0;
}

// `from_pack` returns nothing only after it has marked the pack as gone.
template <typename FromPack, typename FromLoose>
auto ObjectDatabase::read_first_copy(const ObjectId& id, const FromPack& from_pack,
                                     const FromLoose& from_loose) {
    using Result = decltype(from_pack(PackedObject{}));
    // A loose object needs no pack to be opened; once they are open, a pack needs no system call.
    if (auto loose = has_listed_packs_ ? std::nullopt : find_loose(id)) {
        return Result(from_loose(std::move(*loose)));
    }
    do {
        while (const auto packed = find_packed(id)) {
            if (Result result = from_pack(*packed)) {
                return result;
            }
        }
        for (const std::string& directory : directories_) {
            if (auto loose = LooseObject::open(directory, id)) {
                return Result(from_loose(std::move(*loose)));
            }
        }
    } while (find_new_packs());
    return Result();
}

// Damage counts only if no copy is sound.
template <typename FromPack, typename FromLoose>
auto ObjectDatabase::look_up(const ObjectId& id, const FromPack& from_pack, const FromLoose& from_loose) {
    using Result = decltype(from_pack(PackedObject{}));
    try {
        return read_first_copy(id, from_pack, from_loose);
    } catch (const Error& error) {
        if (error.fault() != Fault::damaged_object) {
            throw;
        }
        for (const std::string& directory : directories_) {
            if (Result result = unless_damaged([&] {
                    auto loose = LooseObject::open(directory, id);
                    return loose ? Result(from_loose(std::move(*loose))) : Result();
                })) {
                return result;
            }
        }
        find_new_packs();
        for (const Pack* pack : packs()) {
            const auto position = pack->ids().find(id);
            if (Result result = position ? unless_damaged([&] {
                    return from_pack({pack, *position});
                })
                                         : Result()) {
                return result;
            }
        }
        throw;
    }
}

std::optional<ObjectType> ObjectDatabase::type_of(const ObjectId& id) {
    const auto from_pack = [](const PackedObject& packed) {
        return packed.pack->chain_at(packed.pack->offset_at(packed.position)).back().type;
    };
    const auto type = look_up(id, from_pack, [](LooseObject loose) { return loose.type(); });
    return !type && is_empty_tree(id) ? ObjectType::tree : type;
}

void ObjectDatabase::make_room_for_backend() {
    // Each holds a descriptor, and a process may have as few as 256.
    constexpr std::size_t most_open = 24;
    std::size_t count = 0;
    OpenPack* idlest = nullptr;
    for (OpenPack& open : packs_) {
        if (open.backend) {
            ++count;
            idlest = idlest == nullptr || open.last_use < idlest->last_use ? &open : idlest;
        }
    }
    if (idlest != nullptr && count >= most_open) {
        idlest->backend.reset();
    }
}

std::optional<Object> ObjectDatabase::read_delta(const ObjectId& id, OpenPack& open) {
    start_libgit2();
    const std::string& stem = open.pack->stem();
    if (!open.backend) {
        make_room_for_backend();
        if (git_odb_backend* opened = nullptr;
            git_odb_backend_one_pack(&opened, (stem + ".idx").c_str()) == 0) {
            open.backend.reset(opened);
        }
    }
    open.last_use = ++deltas_read_;
    git_odb_backend* backend = open.backend.get();
    git_oid oid{};
    git_oid_fromraw(&oid, reinterpret_cast<const unsigned char*>(id.raw().data()));
    void* data = nullptr;
    std::size_t size = 0;
    git_object_t type = GIT_OBJECT_INVALID;
    if (backend != nullptr && backend->read(&data, &size, &type, backend, &oid) == 0) {
        const auto release = [&](void* buffer) { git_odb_backend_data_free(backend, buffer); };
        const std::unique_ptr<void, decltype(release)> owner(data, release);
        return Object{static_cast<ObjectType>(type), std::string(static_cast<const char*>(data), size)};
    }
    const std::string message = libgit2_message();
    if (platform::exists(stem + ".pack") && platform::exists(stem + ".idx")) {
        open.pack->damaged(concat("cannot give up object ", id.hex(), ": ", message));
    }
    open.is_gone = true;
    return std::nullopt;
}

std::optional<Object> ObjectDatabase::find(const ObjectId& id) {
    const auto from_pack = [&](const PackedObject& packed) {
        const Pack& pack = *packed.pack;
        const std::vector<PackEntry> chain = pack.chain_at(pack.offset_at(packed.position));
        const auto has_repeated_base = [&](const PackEntry& entry) {
            return entry.base_id && pack.ids().is_repeated(*entry.base_id);
        };
        std::optional<Object> object;
        // Of two copies libgit2 may take the other, and it follows a circle of deltas for ever.
        if (chain.size() == 1 || pack.ids().is_repeated(id) ||
            std::ranges::any_of(chain, has_repeated_base)) {
            object = rebuild(pack, chain);
        } else {
            object = read_delta(
                id, *std::ranges::find(packs_, &pack, [](const OpenPack& open) { return open.pack.get(); }));
        }
        if (object && id_of(*object, hash_) != id) {
            pack.damaged(concat("holds a damaged copy of object ", id.hex()));
        }
        return object;
    };
    auto object = look_up(id, from_pack, [](LooseObject loose) { return std::move(loose).read(); });
    if (!object && is_empty_tree(id)) {
        object = {ObjectType::tree, {}};
    }
    return object;
}

Object ObjectDatabase::read(const ObjectId& id) {
    std::optional<Object> object = find(id);
    if (!object) {
        missing(id);
    }
    return std::move(*object);
}

void ObjectDatabase::missing(const ObjectId& id) const {
    throw Error(Fault::missing_object,
                concat("object ", id.hex(), " is not in ", quote(directories_.front())),
                "if a ref there leads to it, that repository is damaged: run 'git fsck' in it");
}

std::optional<ObjectId> ObjectDatabase::peel(ObjectId id) {
    while (const auto type = type_of(id)) {
        if (type != ObjectType::tag) {
            return id;
        }
        id = target_of_tag(id, read(id));
    }
    return std::nullopt;
}

} // namespace maka::git
