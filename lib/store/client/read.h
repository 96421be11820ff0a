// A git client's reads from a store. Each turns to another replica if one fails.
#pragma once

#include "git/repo/service.h"
#include "store/commit/replica_states.h"
#include "store/objects/snapshot_repository.h"
#include "transfer/remote/remote.h"

namespace maka::store {

// The first usable replica, if it is on this host. Throws if none is left.
std::optional<git::Repository> first_replica_here(Store& store, const ReplicaStates& states);

// Copies all that the refs and `more` reach from one replica, for git's programs, which cannot read a replica
// on another host.
std::unique_ptr<SnapshotRepository> copy_of_replica(Store& store, const ReplicaStates& states,
                                                    const std::string& node,
                                                    const std::vector<git::ObjectId>& more = {});

// All the repository's objects: a replica on this host, or else a copy that lasts as long as the result.
std::shared_ptr<const git::Repository> objects_on_this_host(Store& store, const ReplicaStates& states);

// Speaks as `upload-pack` or `upload-archive` on this process's standard input and output.
platform::Exit serve_from_replicas(Store& store, const ReplicaStates& states, git::Service service);

// As `transfer::fetch`. `admit` is called for each replica that is tried.
transfer::Fetched fetch_from_replicas(Store& store, const ReplicaStates& states,
                                      const transfer::Remote::Admit& admit, const git::Repository& local,
                                      const std::vector<git::ObjectId>& wanted,
                                      const transfer::FetchOptions& options);

} // namespace maka::store
