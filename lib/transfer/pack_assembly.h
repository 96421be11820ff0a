// Makes one pack of listed objects. Stored entries are checked and reused as they are; only loose objects,
// and deltas whose base stays behind, are compressed anew.
#pragma once

#include "git/object_database.h"
#include "git/pack_writer.h"
#include "transfer/object_list.h"
#include "transfer/progress.h"

#include <optional>
#include <vector>

namespace maka::transfer {

struct LocatedObject : ListedObject {
    std::optional<git::PackedObject> packed = std::nullopt;
};

void assemble_pack(git::ObjectDatabase& source, const std::vector<LocatedObject>& objects,
                   git::PackWriter& writer, Progress& progress);

} // namespace maka::transfer
