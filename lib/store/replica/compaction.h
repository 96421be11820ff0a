// Packs a replica's objects. The long part runs beside pushes and writes nothing into the replica, which may
// be removed meanwhile; only the exchange of old packs for new takes its lock. A push whose objects are
// pruned before it prepares is told so, and sends them again.
#pragma once

#include "store/model/node_admin.h"
#include "store/replica/replica_files.h"

namespace maka::store {

// This is quick, since it only samples the loose objects, as git does.
bool is_compaction_due(const git::Repository& replica);

Compacted compact(ReplicaFiles& files, const Compaction& how);

// Describes the damage among the replica's objects, if there is any. Waits for a compaction that is under
// way, and throws `repository_replaced` if the replica is removed or rebuilt meanwhile.
std::optional<std::string> find_damage_in(ReplicaFiles& files);

// Gives `copy` the files of all of the replica's objects, as hard links where the filesystem has them.
void lend_objects(ReplicaFiles& files, const git::Repository& copy);

} // namespace maka::store
