// Makes one pack of listed objects. Stored entries are hashed and reused as they are; only loose objects,
// and deltas whose base stays behind, are compressed anew.
#pragma once

#include "git/objects/object_database.h"
#include "git/packs/pack_writer.h"
#include "transfer/objects/object_list.h"
#include "transfer/route/progress.h"

namespace maka::transfer {

// From any sound copy. Throws if that is not of the type for which the walk took a damaged one.
git::Object read_listed(git::ObjectDatabase& source, const ListedObject& object);

// Hashes the packed ones, on all processors. Each pack's verifier keeps the result.
void verify_packed(const ObjectList& objects);

void assemble_pack(git::ObjectDatabase& source, const ObjectList& objects, git::PackWriter& writer,
                   Progress& progress);

} // namespace maka::transfer
