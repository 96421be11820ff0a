// Bare repositories that Maka lays out itself: replicas, and throw-away views of one for git's own programs.
#pragma once

#include "git/repo/repository.h"

#include <string>

namespace maka::store {

// Durably makes the directories and config of a replica, with HEAD on `head`. It may be there already.
void lay_out_replica(const std::string& path, git::HashAlgorithm hash, const std::string& head);
void make_replica_directories(const std::string& path);
// The config of a bare repository, which ends in `more`.
std::string config_for(git::HashAlgorithm hash, std::string_view more);
std::string replica_config_for(git::HashAlgorithm hash);
std::string head_file_for(const std::string& head);

// It reads no config: neither the user's settings nor an edit to the replica's bear on a store.
git::Repository open_bare(const std::string& path, git::HashAlgorithm hash);

} // namespace maka::store
