// Git LFS objects, kept where git-lfs keeps them for a file:// remote. Each is hashed as it is copied, and is
// durable when the call returns.
#pragma once

#include "admission/ticket.h"
#include "platform/fs/temporary_file.h"

#include <cstdint>
#include <string>

namespace maka::transfer {

struct LfsObject {
    // The SHA-256 of the content.
    git::ObjectId id;
    std::uint64_t size;
};

std::string lfs_object_path(const git::Repository& repository, const LfsObject& object);
// Where a copy lies until it is complete.
std::string lfs_scratch_directory(const git::Repository& repository);

// The ticket must cover `write` on no ref in particular. A damaged copy in the remote is replaced.
void upload_lfs_object(admission::Ticket ticket, const LfsObject& object, const std::string& source);
// Returns a copy in `local`'s scratch directory, for git-lfs to move into place.
platform::TemporaryFile download_lfs_object(admission::Ticket ticket, const LfsObject& object,
                                            const git::Repository& local);

} // namespace maka::transfer
