// Finds and mends what is wrong with a replica's files, short of its state, refs and objects. Nothing is
// deleted: what it replaces goes to `<node>/.maka/strays/`.
#pragma once

#include "store/replica/replica_files.h"

namespace maka::store {

// Fills in what `Detail::health` adds to the view. It writes nothing.
void add_layout_to(ReplicaView& view, ReplicaFiles& files);

// Does the work of `NodeAdmin::tidy`. It takes the replica's lock.
std::vector<std::string> tidy_files(ReplicaFiles& files);

} // namespace maka::store
