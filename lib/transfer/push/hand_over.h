// Has `git send-pack` and `git receive-pack` carry out a push that has been admitted.
#pragma once

#include "admission/backoff.h"
#include "git/refs/ref_snapshot.h"
#include "receive/staged_push.h"

namespace maka::transfer {

// Settles the pending refs as git reports them. Each goes with its old id as a lease and is never forced
// outright, so git can do only what was judged and admitted. `listed` are the refs that the pusher was shown.
void run_send_pack(const git::Repository& remote, const git::RefSnapshot& listed, receive::StagedPush& push,
                   const admission::Backoff& backoff);

} // namespace maka::transfer
