// Pushes that git's own programs carry out, after admission: those that need more than moving objects and
// refs, and those that git would refuse, so that the user gets git's words.
#pragma once

#include "transfer/push/push.h"

namespace maka::transfer {

HandOverReason reason_to_hand_over_push(const git::Repository& remote, const git::RefSnapshot& listed,
                                        git::OpenRepository& local, const std::vector<RefUpdate>& updates,
                                        const PushOptions& options);

// Each ref goes with its listed value as a lease and is never forced outright, so git can do only what was
// judged and admitted.
void run_send_pack(const git::Repository& remote, const git::RefSnapshot& listed,
                   const git::Repository& local, PushPlan& plan, const PushOptions& options,
                   const admission::Backoff& backoff);

} // namespace maka::transfer
