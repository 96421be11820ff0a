// Answers one request in version 2 of the protocol of `git upload-pack`.
//
// Git negotiates. In place of `pack-objects` it is given a hook that only notes what it was asked. Then
// `rev-list` lists the objects, and they are checked while `pack-objects` gets ready to send that very list.
#pragma once

#include "store/reads/held_answer.h"

namespace maka::store {

// `snapshot` has `refs`, and is scratch space too.
void answer_fetch(const git::Repository& snapshot, const RefTable& refs, const std::string& request,
                  HeldAnswer& answer);

} // namespace maka::store
