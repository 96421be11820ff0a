// Which entries of one open pack are sound: they inflate, fill just their place in the pack, match their CRC,
// and hash to their ids. Each is hashed at most once, and not at all if an earlier process has done so and
// the pack and its index still match their checksums. Several threads may use it at once.
#pragma once

#include "git/base/hasher.h"
#include "git/packs/delta_forest.h"
#include "git/packs/pack_cache.h"

#include <atomic>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

namespace maka::git {

class PackVerifier {
public:
    // Reads nothing yet.
    explicit PackVerifier(const Pack& pack) : pack_(pack), checksum_(pack.checksum().hash()) {}

    // The result has one answer for each of `positions`.
    std::vector<bool> verify(std::span<const std::uint32_t> positions);
    // Like `verify`, but throws `damaged_object` for an entry that is not sound.
    void expect_sound(std::span<const std::uint32_t> positions);
    // Throws `damaged_object` unless `git index-pack` would accept the pack, and make this index of it.
    void verify_whole();
    // Throws `damaged_object` unless both files match their checksums. It hashes no object.
    void verify_checksums();

    // Takes the forest of all entries from a caller that has finished with it, to save making another.
    void adopt(DeltaForest forest);
    // For when most of the pack will be wanted, and processors are idle: it works on the checksum and then on
    // the adopted forest's blobs, until `stop` is set.
    void work_ahead(const std::atomic<bool>& stop);

    // For a caller that resolves entries anyway: by position, those that are not worth hashing again. It is
    // no proof, since it counts the cache's word before the pack's checksum has been checked.
    std::vector<bool> already_hashed();
    // Takes the word of a `VersionHasher`, or of `git index-pack`, for these entries.
    void mark_sound(std::span<const std::uint32_t> positions);
    void mark_all_sound();

    // A closure is a fact about ids, so it holds even if an entry has been damaged since.
    std::optional<PackClosure> closure();
    void set_closure(PackClosure closure);

    // Writes what is new to the pack cache, for later processes, if the pack is known by now to match its
    // checksums.
    void remember();
    // For one of very many small packs, which would only crowd others out of the cache.
    void bypass_cache() { bypasses_cache_ = true; }

private:
    [[nodiscard]] bool is_worth_caching() const;
    [[nodiscard]] bool cache_repays_checksum(std::span<const std::uint32_t> positions) const;
    void read_cache();
    std::vector<bool> known_entries();
    bool index_matches_checksum();
    bool data_matches_checksum();
    void compare_with_index(std::uint32_t position, const ObjectId& id);
    void hash_unverified(std::vector<std::uint32_t> positions);

    const Pack& pack_;
    std::mutex mutex_;
    // By position; empty until it is needed. Not `vector<bool>`, since threads set neighbours.
    std::vector<char> is_sound_;
    // By position. They count as sound once the pack's checksum has been checked.
    std::vector<bool> cached_;
    std::optional<PackClosure> closure_;
    std::optional<DeltaForest> forest_;
    std::atomic<bool> bypasses_cache_ = false;
    bool has_read_cache_ = false;
    bool cache_is_behind_ = false;
    std::optional<bool> index_matches_;
    std::optional<bool> data_matches_;
    Hasher checksum_;
    std::size_t checksummed_size_ = 0;
};

void log_hashed_entries(const Pack& pack, std::size_t count);

} // namespace maka::git
