// Reads a repository's objects, loose or packed, its alternates' included, while `git gc` may be moving them.
// Whatever it reads is checked against its id. One thread at a time may use it.
#pragma once

#include "git/base/damage.h"
#include "git/base/libgit2.h"
#include "git/formats/loose_object.h"
#include "git/packs/merged_index.h"
#include "git/packs/pack.h"
#include "git/repo/repository.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

struct git_odb_backend;

namespace maka::git {

class ObjectDatabase {
public:
    // Opens nothing yet. Any later call may throw `unknown_format`.
    explicit ObjectDatabase(const Repository& repository);
    // Starts with the packs that another has opened, and so with what has been verified of them.
    ObjectDatabase(const Repository& repository, std::vector<std::shared_ptr<const Pack>> open_packs);

    [[nodiscard]] const std::vector<std::string>& directories() const { return directories_; }
    [[nodiscard]] HashAlgorithm hash() const { return hash_; }

    // The next three look-ups are quick, and may miss an object that is being packed at this moment, or is
    // damaged.
    std::optional<PackedObject> find_packed(const ObjectId& id);
    [[nodiscard]] std::optional<LooseObject> find_loose(const ObjectId& id) const;
    bool seems_to_have(const ObjectId& id);

    // The packs, the largest first.
    std::vector<const Pack*> packs();
    [[nodiscard]] const std::vector<std::shared_ptr<const Pack>>& open_packs() const { return packs_; }
    // Looks for packs that have appeared. True if there were any.
    bool find_new_packs();

    // The size of the object, or of the delta that it is stored as. It is zero if the object is not found at
    // once.
    std::uint64_t rough_size_of(const ObjectId& id);

    // `type_of` and `find` return nothing if the object is not there. As in git, the empty tree always is.
    std::optional<ObjectType> type_of(const ObjectId& id);
    std::optional<Object> find(const ObjectId& id);
    // Like `find`, but throws `missing_object`, or `io_error` if a pack may not be read.
    Object read(const ObjectId& id);
    [[noreturn]] void missing(const ObjectId& id) const;

    // Throws unless the object is of the type that a link to it says. A missing object passes.
    void expect_type(const ObjectId& id, ObjectType linked);

    // The object at the end of any chain of tags. Returns nothing if an object on the way is missing.
    std::optional<ObjectId> peel(ObjectId id);

private:
    static void close_backend(git_odb_backend* backend);

    // libgit2 resolves deltas.
    struct Backend {
        const Pack* pack;
        Handle<git_odb_backend, close_backend> handle;
    };

    template <typename FromPack, typename FromLoose>
    auto look_up(const ObjectId& id, const FromPack& from_pack, const FromLoose& from_loose);
    template <typename FromPack, typename FromLoose>
    auto read_first_copy(const ObjectId& id, const FromPack& from_pack, const FromLoose& from_loose);
    std::unique_ptr<Pack> open_if_permitted(const std::string& stem);
    std::optional<PackedObject> find_in_smaller_packs(const ObjectId& id);
    git_odb_backend* backend_for(const Pack& pack);
    std::optional<Object> read_delta(const ObjectId& id, const Pack& pack);
    void packs_have_changed();

    std::vector<std::string> directories_;
    HashAlgorithm hash_;
    bool has_listed_packs_ = false;
    // The largest first, since it holds most.
    std::vector<std::shared_ptr<const Pack>> packs_;
    // Why a pack could not be opened, which may be why an object is missing.
    std::optional<Error> forbidden_pack_;
    // An index over all packs but the first. It is made once searching them in turn has cost as much as
    // making it.
    std::optional<MergedIndex> smaller_packs_;
    std::size_t searches_before_merging_ = 0;
    std::size_t last_hit_ = 0;
    // The most recently used backend comes last.
    std::vector<Backend> backends_;
};

} // namespace maka::git
