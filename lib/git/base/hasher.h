// SHA-1 and SHA-256 by Nettle, which uses the processor's hash instructions. libgit2 exposes no plain hash,
// and its collision-detecting one is several times slower. So these hashes only find damage, and
// `collision_check.h` keeps a forged object from taking an existing object's place.
#pragma once

#include "git/base/object_id.h"

#include <nettle/sha1.h>
#include <nettle/sha2.h>

#include <string_view>
#include <variant>

namespace maka::git {

class Hasher {
public:
    explicit Hasher(HashAlgorithm hash);

    Hasher& add(std::string_view data);
    ObjectId finish();

private:
    std::variant<sha1_ctx, sha256_ctx> state_;
};

// Whether `file` ends with the hash of all that comes before, as git's binary files do.
bool ends_with_own_checksum(std::string_view file, HashAlgorithm hash);

} // namespace maka::git
