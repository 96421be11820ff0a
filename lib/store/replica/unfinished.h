// What writers leave on a node when they are killed, or overtaken by their replica's removal.
#pragma once

#include "store/replica/replica_files.h"

namespace maka::store {

// Removes what there is of the copy that is being rebuilt, and of a replica whose deletion was cut off.
void abandon_copy(ReplicaFiles& files, const Destination& copy);

// A late writer makes the replica's directory anew, with nothing but `objects`, which would block the name.
// This moves that to the node's strays. The caller holds the replica's lock.
void set_late_objects_aside(const ReplicaFiles& files);

} // namespace maka::store
