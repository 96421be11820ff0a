// SHA-1 and SHA-256 by Nettle, which uses the processor's hash instructions. libgit2 exposes no plain hash,
// and its collision-detecting one is several times slower. These hashes find damage, not forgery.
#pragma once

#include "git/object_id.h"

#include <nettle/sha1.h>
#include <nettle/sha2.h>

#include <string_view>

namespace maka::git {

class Hasher {
public:
    explicit Hasher(HashAlgorithm hash);

    Hasher& add(std::string_view data);
    ObjectId finish();

private:
    HashAlgorithm hash_;
    sha1_ctx sha1_{};
    sha256_ctx sha256_{};
};

// Whether `file` ends with the hash of all that comes before, as git's binary files do.
bool ends_with_own_checksum(std::string_view file, HashAlgorithm hash);

} // namespace maka::git
