// Makes one pack of listed objects. Stored entries are hashed and reused as they are; only loose objects,
// and deltas whose base stays behind, are compressed anew.
#pragma once

#include "git/objects/object_database.h"
#include "git/packs/pack_writer.h"
#include "transfer/objects/object_list.h"
#include "transfer/route/progress.h"

namespace maka::transfer {

// Reads the object from any sound copy. Throws if its type is not the one that the walk assumed, as when the
// walk saw a damaged copy.
git::Object read_listed(git::ObjectDatabase& source, const ListedObject& object);

// Hashes those of the objects that are packed, on all processors. Each pack's verifier keeps the result.
void verify_packed(const ObjectList& objects);

void assemble_pack(git::ObjectDatabase& source, const ObjectList& objects, git::PackWriter& writer,
                   Progress& progress);

} // namespace maka::transfer
