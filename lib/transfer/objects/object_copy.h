// Moves listed objects by the cheapest form that leaves the destination in good shape: a few as loose files,
// many as a pack, and a pack that is wanted whole as it is. Every object is hashed, and one with no
// sound copy throws `damaged_object`.
#pragma once

#include "git/objects/incoming_objects.h"
#include "git/objects/object_database.h"
#include "transfer/objects/object_list.h"
#include "transfer/route/progress.h"

#include <vector>

namespace maka::transfer {

struct CopyOptions {
    // This many objects or more go into a pack.
    std::size_t unpack_limit;
    git::Sharing sharing = git::Sharing::copy;
    // Listed objects that must all lie in the last pack.
    std::vector<git::ObjectId> in_last_pack = {};
};

// The number of objects from which on they are kept as a pack: the value of `key`, or else of
// `transfer.unpackLimit`.
std::size_t unpack_limit(const git::Config& config, std::string_view key);

// Hashes the packed objects of a list before several threads copy it at once, each through a database that
// shares `source`'s packs. Otherwise all but one thread would wait for the hashing, and seem to have stalled.
void verify_ahead(git::ObjectDatabase& source, const ObjectList& list, std::size_t unpack_limit);

void copy_objects(git::ObjectDatabase& source, const ObjectList& list, const CopyOptions& options,
                  git::IncomingObjects& incoming, Progress& progress);

} // namespace maka::transfer
