// Keeps a pushed pack apart from the repository until the push is accepted.
//
// The quarantine is a scratch repository that borrows the destination's objects, so whatever can read a
// pusher's repository can read it. Only what the accepted refs reach is copied out; the rest goes with it.
// A push that is handed over to `git receive-pack` is the exception: git keeps what it is sent.
#pragma once

#include "git/objects/open_repository.h"
#include "git/repo/scratch_repository.h"
#include "platform/base/file.h"

#include <memory>

namespace maka::receive {

class Quarantine {
public:
    // `lender` has the destination's objects, and is null if none are needed.
    Quarantine(git::HashAlgorithm hash, std::shared_ptr<const git::Repository> lender);

    // Reads one pack. `git index-pack` hashes each object, looks for collisions, and completes a thin pack.
    // Throws `damaged_object` if it objects to the data.
    void add_pack(const platform::File& input);

    [[nodiscard]] git::OpenRepository& objects() { return opened_.value(); }

private:
    std::shared_ptr<const git::Repository> lender_;
    git::ScratchRepository scratch_;
    std::optional<git::OpenRepository> opened_;
};

} // namespace maka::receive
