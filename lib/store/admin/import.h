// A plain repository as the seed of one in a store.
#pragma once

#include "admission/ticket.h"
#include "store/admin/create.h"

namespace maka::store {

// Takes all refs, hidden ones too, and the policy. Throws `unsupported`, naming it, for what a store would
// have to drop: receive hooks, signed pushes, LFS objects, or history that the source itself lacks.
// `default_head` is for a source whose HEAD is detached.
Seed seed_from(admission::Ticket ticket, const std::string& default_head);

} // namespace maka::store
