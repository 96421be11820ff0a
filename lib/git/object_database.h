// Reads a repository's objects, loose or packed, its alternates' included, while `git gc` may be moving them.
// Whatever it reads is checked against its id. One thread at a time may use it; SHA-1 only, as is libgit2.
#pragma once

#include "git/libgit2.h"
#include "git/loose_object.h"
#include "git/pack.h"
#include "git/repository.h"
#include "platform/error.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

struct git_odb_backend;

namespace maka::git {

struct PackedObject {
    // Lives as long as the database.
    const Pack* pack;
    std::uint32_t position;
};

// What `attempt` returns, or an empty result if it meets damage, for when another copy may be sound.
template <typename Attempt>
auto unless_damaged(const Attempt& attempt) -> decltype(attempt()) {
    try {
        return attempt();
    } catch (const Error& error) {
        if (error.fault() != Fault::damaged_object) {
            throw;
        }
        return {};
    }
}

class ObjectDatabase {
public:
    // Opens nothing yet. Any later call may throw `unknown_format`.
    explicit ObjectDatabase(const Repository& repository);

    [[nodiscard]] const std::vector<std::string>& directories() const { return directories_; }
    [[nodiscard]] HashAlgorithm hash() const { return hash_; }

    // These three are quick, and may miss an object that is being packed at this moment, or is damaged.
    std::optional<PackedObject> find_packed(const ObjectId& id);
    [[nodiscard]] std::optional<LooseObject> find_loose(const ObjectId& id) const;
    bool seems_to_have(const ObjectId& id);

    // The largest first.
    std::vector<const Pack*> packs();
    // Looks for packs that have appeared. True if there were any.
    bool find_new_packs();

    // Of the object, or of the delta that it is stored as; zero if it is not found at once.
    std::uint64_t rough_size_of(const ObjectId& id);

    // Nothing if the object is not there. As in git, the empty tree always is.
    std::optional<ObjectType> type_of(const ObjectId& id);
    std::optional<Object> find(const ObjectId& id);
    // Throws `missing_object` instead.
    Object read(const ObjectId& id);
    [[noreturn]] void missing(const ObjectId& id) const;

    // The object at the end of any chain of tags. Nothing if a link is missing.
    std::optional<ObjectId> peel(ObjectId id);

private:
    static void close_backend(git_odb_backend* backend);

    struct OpenPack {
        std::unique_ptr<Pack> pack;
        // libgit2 resolves deltas. Opened on first use.
        Handle<git_odb_backend, close_backend> backend = nullptr;
        std::uint64_t last_use = 0;
        bool is_gone = false;
    };

    template <typename FromPack, typename FromLoose>
    auto look_up(const ObjectId& id, const FromPack& from_pack, const FromLoose& from_loose);
    template <typename FromPack, typename FromLoose>
    auto read_first_copy(const ObjectId& id, const FromPack& from_pack, const FromLoose& from_loose);
    void make_room_for_backend();
    std::optional<Object> read_delta(const ObjectId& id, OpenPack& open);

    std::vector<std::string> directories_;
    HashAlgorithm hash_;
    bool has_listed_packs_ = false;
    // The largest first, since it holds most; then the one that was hit last.
    std::vector<OpenPack> packs_;
    std::size_t last_hit_ = 0;
    std::uint64_t deltas_read_ = 0;
};

} // namespace maka::git
