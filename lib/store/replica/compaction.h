// Packs a replica's objects. The long part runs beside pushes and writes nothing into the replica, which may
// be removed meanwhile; only the exchange of old packs for new takes its lock. A push whose objects are
// pruned before it prepares is told so, and sends them again.
#pragma once

#include "store/replica/replica_files.h"

namespace maka::store {

// Quick: it samples the loose objects, as git does.
bool is_compaction_due(const git::Repository& replica);

Compacted compact(ReplicaFiles& files, const Compaction& how);

// Like `find_damage`, but throws `repository_replaced` if the replica is removed or rebuilt meanwhile.
std::string find_damage_in(ReplicaFiles& files);

// Gives `copy` the files of all of the replica's objects, as hard links where the filesystem has them.
void lend_objects(ReplicaFiles& files, const git::Repository& copy);

} // namespace maka::store
