// Writes a judged push into a plain repository, without git's programs.
#pragma once

#include "admission/backoff.h"
#include "receive/staged_push.h"
#include "transfer/route/route.h"

namespace maka::transfer {

// Copies the objects, changes the refs, and settles each pending ref. If the objects turn out to need git's
// own programs, it returns why, and has changed nothing. `listed` are the refs that the pusher was shown.
HandOverReason push_directly(git::OpenRepository& remote, const git::RefSnapshot& listed,
                             receive::StagedPush& push, admission::Backoff& backoff);

} // namespace maka::transfer
