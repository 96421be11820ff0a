#include "git/base/hasher.h"

#include "git/base/slices.h"

namespace maka::git {

Hasher::Hasher(HashAlgorithm hash) {
    if (hash == HashAlgorithm::sha1) {
        sha1_init(&state_.emplace<sha1_ctx>());
    } else {
        sha256_init(&state_.emplace<sha256_ctx>());
    }
}

Hasher& Hasher::add(std::string_view data) {
    for_each_slice(data, [&](std::string_view slice) {
        const auto* bytes = reinterpret_cast<const std::uint8_t*>(slice.data());
        if (auto* sha1 = std::get_if<sha1_ctx>(&state_)) {
            sha1_update(sha1, slice.size(), bytes);
        } else {
            sha256_update(&std::get<sha256_ctx>(state_), slice.size(), bytes);
        }
    });
    return *this;
}

ObjectId Hasher::finish() {
    std::array<std::uint8_t, SHA256_DIGEST_SIZE> digest{};
    if (auto* sha1 = std::get_if<sha1_ctx>(&state_)) {
        sha1_digest(sha1, SHA1_DIGEST_SIZE, digest.data());
        return ObjectId::from_raw(digest.data(), HashAlgorithm::sha1);
    }
    sha256_digest(&std::get<sha256_ctx>(state_), SHA256_DIGEST_SIZE, digest.data());
    return ObjectId::from_raw(digest.data(), HashAlgorithm::sha256);
}

bool ends_with_own_checksum(std::string_view file, HashAlgorithm hash) {
    return file.size() >= raw_size(hash) &&
           file.ends_with(Hasher(hash).add(file.substr(0, file.size() - raw_size(hash))).finish().raw());
}

} // namespace maka::git
