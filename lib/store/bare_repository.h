// Bare repositories that Maka lays out itself: replicas, and throw-away views of one for git's own programs.
#pragma once

#include "git/repository.h"
#include "platform/temporary_directory.h"
#include "store/ref_table.h"

#include <string>

namespace maka::store {

// Durably makes the directories and config of a replica, with HEAD on `head`. It may be there already.
void lay_out_replica(const std::string& path, git::HashAlgorithm hash, const std::string& head);
std::string head_file_for(const std::string& head);

// It reads no config: neither the user's settings nor an edit to the replica's bear on a store.
git::Repository open_bare(const std::string& path, git::HashAlgorithm hash);

// Has exactly `refs`, and borrows the objects of `lender`. So git sees a checked snapshot, not a moving
// replica.
class SnapshotRepository {
public:
    SnapshotRepository(const git::Repository& lender, const RefTable& refs);
    // With no objects yet. It lies in `parent`, or else in the system's temporary directory.
    explicit SnapshotRepository(const RefTable& refs, const std::string& parent = {});

    [[nodiscard]] const git::Repository& repository() const { return repository_; }

private:
    platform::TemporaryDirectory directory_;
    git::Repository repository_;
};

} // namespace maka::store
