#include "git/hasher.h"

#include "git/slices.h"

namespace maka::git {

Hasher::Hasher(HashAlgorithm hash) : hash_(hash) {
    sha1_init(&sha1_);
    sha256_init(&sha256_);
}

Hasher& Hasher::add(std::string_view data) {
    for_each_slice(data, [&](std::string_view slice) {
        const auto* bytes = reinterpret_cast<const std::uint8_t*>(slice.data());
        if (hash_ == HashAlgorithm::sha1) {
            sha1_update(&sha1_, slice.size(), bytes);
        } else {
            sha256_update(&sha256_, slice.size(), bytes);
        }
    });
    return *this;
}

ObjectId Hasher::finish() {
    std::array<std::uint8_t, SHA256_DIGEST_SIZE> digest{};
    if (hash_ == HashAlgorithm::sha1) {
        sha1_digest(&sha1_, SHA1_DIGEST_SIZE, digest.data());
    } else {
        sha256_digest(&sha256_, SHA256_DIGEST_SIZE, digest.data());
    }
    return ObjectId::from_raw(digest.data(), hash_);
}

bool ends_with_own_checksum(std::string_view file, HashAlgorithm hash) {
    return file.size() >= raw_size(hash) &&
           file.ends_with(Hasher(hash).add(file.substr(0, file.size() - raw_size(hash))).finish().raw());
}

} // namespace maka::git
