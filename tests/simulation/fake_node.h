// A node that runs the real rules of store/replica/replica_protocol.h on a fake disk.
#pragma once

#include "fake_disk.h"

namespace maka::simulation {

std::shared_ptr<store::Node> connect(World& world, const Commits& commits, Machine& machine);

// Throws `missing_object` unless the request can be met from `available`.
std::shared_ptr<const store::ObjectSet> pack(const Commits& commits, const store::ObjectRequest& request,
                                             const Objects& available);

} // namespace maka::simulation
