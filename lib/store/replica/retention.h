// Which entries a replica's journal keeps, and which of the commits that they name the replica has.
#pragma once

#include "store/replica/replica_files.h"

namespace maka::store {

// Adds those of `entries`, which are decided transactions, that the journal lacks. A copy that is being
// rebuilt also takes over the journal of the replica that it is to replace.
void extend_journal(ReplicaFiles& files, const Destination& copy, std::vector<JournalEntry> entries);

// What is left of `journal` without the entries that are no later than `cutoff`. Those of the replica's
// present state and intent stay, since readers may be at the state before. One entry of the kind `prune`
// takes the place of the rest.
std::vector<JournalEntry> unexpired(std::vector<JournalEntry> journal, const ReplicaView& view,
                                    std::int64_t cutoff);

// Does the work of `NodeAdmin::find_complete`.
std::vector<git::ObjectId> complete_in(const git::Repository& replica, const std::vector<git::ObjectId>& ids,
                                       const RefTable& trusted);

} // namespace maka::store
