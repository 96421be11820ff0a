// The files that make a replica a bare repository, which Maka writes without running git.
#pragma once

#include "git/repo/repository.h"

#include <string>

namespace maka::store {

// Durably makes the directories and config of a replica, with HEAD on `head`. It may be there already.
void lay_out_replica(const std::string& path, git::HashAlgorithm hash, const std::string& head);
void make_replica_directories(const std::string& path);
std::string replica_config_for(git::HashAlgorithm hash);

// Opens a replica or a view of one without reading any config: neither the user's settings nor an edit to the
// replica's bear on a store.
git::Repository open_bare(const std::string& path, git::HashAlgorithm hash);

} // namespace maka::store
