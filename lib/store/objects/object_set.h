// Works out which objects replicas need.
#pragma once

#include "git/objects/incoming_objects.h"
#include "git/objects/open_repository.h"
#include "store/model/node.h"
#include "transfer/objects/haves.h"
#include "transfer/objects/object_list.h"

#include <atomic>

namespace maka::store {

// Objects on their way to replicas, worked out once for all of them.
class ObjectSet {
public:
    virtual ~ObjectSet() = default;
    // Copies the objects, hashing each. `unpack_limit` objects or more go into a pack.
    virtual void copy_into(git::IncomingObjects& incoming, std::size_t unpack_limit) const = 0;
    [[nodiscard]] virtual std::size_t count() const = 0;

    // The size of the latest copy, for progress lines.
    mutable std::atomic<std::uint64_t> bytes_copied = 0;
};

constexpr std::size_t replica_unpack_limit = 100;

// Gives the repository its own, checked, durable copy. Nothing is left of it if `before_install` throws.
void install_objects(
    const ObjectSet& object_set, const git::Repository& destination,
    const std::function<void()>& before_install = [] {});

// Works out which objects of `source` the request needs. `holder`, if not null, is a repository that has all
// that `request.held` reaches, and makes the set smaller. The result is null if only a small job was asked
// for, and this is not one.
std::shared_ptr<const ObjectSet> collect_objects(git::OpenRepository& source, const git::Repository* holder,
                                                 const ObjectRequest& request);

// Those of `ids` that pass their check, whether or not they are complete. SHA-1 only.
std::shared_ptr<const ObjectSet> collect_readable(git::OpenRepository& source,
                                                  const std::vector<git::ObjectId>& ids);

// What the request says that its recipient has, as far as `holder` knows those objects. Both must outlive it.
transfer::Haves haves_of(git::OpenRepository& holder, const ObjectRequest& request);

// A short cut for the usual push: a few commits in a line on top of a held tip. `holder` has the new commits
// too, so in general it would have to search every ref's history to learn that they are new. It gives nothing
// for any other request.
std::optional<transfer::ObjectList> walk_short_lines(git::OpenRepository& holder,
                                                     const ObjectRequest& request);

} // namespace maka::store
