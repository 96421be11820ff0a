#include "git/objects/object_database.h"

#include "git/packs/pack_verifier.h"
#include "platform/base/error.h"
#include "platform/base/heartbeat.h"
#include "platform/base/text.h"

#include <git2/odb_backend.h>
#include <git2/oid.h>
#include <git2/sys/odb_backend.h>

#include <algorithm>
#include <set>
#include <utility>

namespace maka::git {
namespace {

// Git has the empty tree built in, so a sound repository may name it and not store it.
bool is_empty_tree(const ObjectId& id) {
    return id == id_of({ObjectType::tree, {}}, id.hash());
}

} // namespace

ObjectDatabase::ObjectDatabase(const Repository& repository)
    : directories_(repository.object_directories()), hash_(repository.hash) {}

ObjectDatabase::ObjectDatabase(const Repository& repository,
                               std::vector<std::shared_ptr<const Pack>> open_packs)
    : ObjectDatabase(repository) {
    packs_ = std::move(open_packs);
    has_listed_packs_ = !packs_.empty();
    packs_have_changed();
}

void ObjectDatabase::packs_have_changed() {
    std::ranges::stable_sort(packs_, std::greater(), [](const auto& pack) { return pack->ids().count(); });
    smaller_packs_.reset();
    constexpr std::size_t most_cached = 64;
    // Merging an entry costs about as much as one search.
    searches_before_merging_ = 0;
    for (std::size_t index = 1; index < packs_.size(); ++index) {
        searches_before_merging_ += packs_[index]->ids().count();
        if (index >= most_cached) {
            packs_[index]->verifier().bypass_cache();
        }
    }
}

void ObjectDatabase::close_backend(git_odb_backend* backend) {
    backend->free(backend);
}

// As git does, this goes on without a pack that this user may not read.
std::unique_ptr<Pack> ObjectDatabase::open_if_permitted(const std::string& stem) {
    try {
        return Pack::open(stem, hash_);
    } catch (const Error& error) {
        if (!is_forbidden_pack(stem)) {
            throw;
        }
        forbidden_pack_ = error;
        return nullptr;
    }
}

bool ObjectDatabase::find_new_packs() {
    has_listed_packs_ = true;
    const std::size_t count_before = packs_.size();
    std::set<std::string_view> known;
    for (const auto& pack : packs_) {
        known.insert(pack->stem());
    }
    for (const std::string& directory : directories_) {
        // If a listed pack has vanished, its objects are in one that may be newer than the listing.
        std::set<std::string> vanished;
        for (bool must_list = true; std::exchange(must_list, false);) {
            for (const std::string& stem : list_pack_stems(directory)) {
                if (known.contains(stem)) {
                    continue;
                }
                if (auto pack = open_if_permitted(stem)) {
                    known.insert(pack->stem());
                    packs_.push_back(std::move(pack));
                } else if (vanished.insert(stem).second) {
                    must_list = true;
                }
            }
        }
    }
    if (packs_.size() > count_before) {
        packs_have_changed();
    }
    return packs_.size() > count_before;
}

std::vector<const Pack*> ObjectDatabase::packs() {
    if (!has_listed_packs_) {
        find_new_packs();
    }
    std::vector<const Pack*> present;
    present.reserve(packs_.size());
    for (const auto& pack : packs_) {
        present.push_back(pack.get());
    }
    return present;
}

std::optional<PackedObject> ObjectDatabase::find_packed(const ObjectId& id) {
    platform::beat();
    if (!has_listed_packs_) {
        find_new_packs();
    }
    if (const auto position = packs_.empty() ? std::nullopt : packs_.front()->ids().find(id)) {
        return PackedObject{packs_.front().get(), *position};
    }
    return packs_.size() > 1 ? find_in_smaller_packs(id) : std::nullopt;
}

std::optional<PackedObject> ObjectDatabase::find_in_smaller_packs(const ObjectId& id) {
    if (!smaller_packs_ && searches_before_merging_ == 0) {
        const std::vector<const Pack*> all = packs();
        smaller_packs_.emplace(std::vector(all.begin() + 1, all.end()));
    }
    if (smaller_packs_) {
        const auto place = smaller_packs_->find(id);
        return place ? std::optional(PackedObject{smaller_packs_->packs()[place->pack], place->position})
                     : std::nullopt;
    }
    const std::size_t count = packs_.size() - 1;
    for (std::size_t step = 0; step < count; ++step) {
        const std::size_t index = (last_hit_ + step) % count;
        const Pack& pack = *packs_[1 + index];
        if (const auto position = pack.ids().find(id)) {
            last_hit_ = index;
            return PackedObject{&pack, *position};
        }
        searches_before_merging_ -= searches_before_merging_ > 0 ? 1U : 0U;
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

template <typename FromPack, typename FromLoose>
auto ObjectDatabase::read_first_copy(const ObjectId& id, const FromPack& from_pack,
                                     const FromLoose& from_loose) {
    using Result = decltype(from_pack(PackedObject{}));
    // A loose object needs no pack to be opened; once they are open, a pack needs no system call.
    if (auto loose = has_listed_packs_ ? std::nullopt : find_loose(id)) {
        return Result(from_loose(std::move(*loose)));
    }
    do {
        if (const auto packed = find_packed(id)) {
            return from_pack(*packed);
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

git_odb_backend* ObjectDatabase::backend_for(const Pack& pack) {
    // Each backend holds a descriptor, and a process may have as few as 256.
    constexpr std::size_t most_open = 24;
    if (const auto found = std::ranges::find(backends_, &pack, &Backend::pack); found != backends_.end()) {
        std::rotate(found, found + 1, backends_.end());
        return backends_.back().handle.get();
    }
    if (backends_.size() == most_open) {
        backends_.erase(backends_.begin());
    }
    start_libgit2();
    git_odb_backend* opened = nullptr;
    if (git_odb_backend_one_pack(&opened, (pack.stem() + ".idx").c_str()) != 0) {
        return nullptr;
    }
    backends_.push_back({&pack, Handle<git_odb_backend, close_backend>(opened)});
    return opened;
}

std::optional<Object> ObjectDatabase::read_delta(const ObjectId& id, const Pack& pack) {
    git_odb_backend* backend = backend_for(pack);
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
    return std::nullopt;
}

std::optional<Object> ObjectDatabase::find(const ObjectId& id) {
    const auto from_pack = [&](const PackedObject& packed) {
        const Pack& pack = *packed.pack;
        const std::vector<PackEntry> chain = pack.chain_at(pack.offset_at(packed.position));
        const auto has_repeated_base = [&](const PackEntry& entry) {
            return entry.base_id && pack.ids().is_repeated(*entry.base_id);
        };
        // Of two copies libgit2 may take the other, and it follows a circle of deltas for ever.
        const bool is_for_libgit2 = chain.size() > 1 && hash_ == HashAlgorithm::sha1 &&
                                    !pack.ids().is_repeated(id) &&
                                    std::ranges::none_of(chain, has_repeated_base);
        std::optional<Object> object = is_for_libgit2 ? read_delta(id, pack) : std::nullopt;
        // libgit2 also fails if `git gc` has removed the files, or at a limit on memory or descriptors.
        if (!object) {
            object = pack.rebuild(chain);
        }
        if (!object || id_of(*object, hash_) != id) {
            pack.damaged_copy(id);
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
    if (forbidden_pack_) {
        throw Error(*forbidden_pack_);
    }
    throw Error(Fault::missing_object,
                concat("object ", id.hex(), " is not in ", quote(directories_.front())),
                "if a ref there leads to it, that repository is damaged: run 'git fsck' in it");
}

void ObjectDatabase::expect_type(const ObjectId& id, ObjectType linked) {
    git::expect_type(id, type_of(id).value_or(linked), linked);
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
