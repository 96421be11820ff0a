// The in-process walk. It compares each new commit's tree with its parents', so its cost follows the change.
#pragma once

#include "git/packs/pack_cache.h"
#include "transfer/objects/object_list.h"

#include <functional>
#include <optional>

namespace maka::transfer {

// Lists what the destination lacks, or gives nothing if it would have to read more than about `budget`
// commits and trees. Before it gives up, it asks `larger_budget` once for another total.
std::optional<ObjectList> walk_objects(git::OpenRepository& source, Haves& haves,
                                       const std::vector<git::ObjectId>& wanted, std::size_t budget,
                                       const std::function<std::size_t()>& larger_budget = {});

// The walk for an empty destination, given a remembered closure: a part of `pack` that links to nothing
// outside itself. It walks only as far as the closure, and then lists all of it. It gives nothing if the
// budget runs out, or if the wanted objects do not reach all of the closure.
std::optional<ObjectList> walk_to_closure(git::OpenRepository& source, Haves& haves,
                                          const std::vector<git::ObjectId>& wanted, const git::Pack& pack,
                                          const git::PackClosure& closure, std::size_t budget);

} // namespace maka::transfer
