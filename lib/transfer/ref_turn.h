// Handed-over pushes to one ref take turns.
//
// `receive-pack` knows its copy of `packed-refs` by inode, size and second. If `git pack-refs` runs twice in
// that second, it can miss a rival's update and overwrite it. One that starts after its rival has ended
// cannot.
#pragma once

#include "platform/path_lock.h"
#include "transfer/push_plan.h"

namespace maka::transfer {

// It lasts as long as the result. Nothing if the wait ran out, as it does for a push from a rival's own hook.
std::optional<platform::PathLock> take_ref_turn(const git::Repository& remote,
                                                const std::vector<RefUpdate>& updates);

} // namespace maka::transfer
