// The checks that `receive.fsckObjects` or `transfer.fsckObjects` asks of a push.
#pragma once

#include "platform/base/message_sink.h"
#include "store/commit/replica_states.h"

namespace maka::store {

// Whether git's `fsck` passes the objects that `tips` would add to the repository. If not, `messages`
// gets its words. As through file://, only the system's and the user's own config count: they are what
// `receive-pack` would read.
bool passes_fsck(Store& store, const ReplicaStates& states, const git::Repository& local,
                 const std::vector<git::ObjectId>& tips, log::MessageSink& messages);

} // namespace maka::store
