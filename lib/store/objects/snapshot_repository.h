// A throw-away view of a replica, for git's own programs.
#pragma once

#include "git/repo/scratch_repository.h"
#include "store/model/ref_table.h"

namespace maka::store {

// Has exactly `refs`, and borrows the objects of `lender`. So git sees a checked snapshot, not a moving
// replica.
class SnapshotRepository {
public:
    SnapshotRepository(const git::Repository& lender, const RefTable& refs);
    // With no objects yet. It lies in `parent`, or else in the system's temporary directory.
    explicit SnapshotRepository(const RefTable& refs,
                                const std::optional<std::string>& parent = std::nullopt);

    [[nodiscard]] const git::Repository& repository() const { return repository_; }

private:
    git::ScratchRepository scratch_;
    git::Repository repository_;
};

} // namespace maka::store
