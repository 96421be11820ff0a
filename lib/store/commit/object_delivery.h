// The step of a push that sends its objects to the replicas. It holds no lease, and changes no ref.
#pragma once

#include "store/commit/replica_states.h"

namespace maka::store {

// Whether the replica is worth asking to take a change. One that is behind may have caught up since.
bool may_vote(const Replica& replica);

struct Delivery {
    // The nodes that have the objects, durably.
    NodeNames holders;
    // By node. There are none if there was nothing to send.
    std::map<std::string, Receipt> receipts = {};
};

// Sends what `tips` reach, and the refs of `states` do not, to all replicas at once. It marks those that fail
// as down in `states`, and throws unless a majority has the objects.
Delivery send_objects(Store& store, ReplicaStates& states, const std::vector<git::ObjectId>& tips,
                      const ObjectSource& source);

} // namespace maka::store
