// A pack and its index as stored bytes, so that entries can move without being inflated. libgit2 has no
// interface for that. A pack stays readable after `git gc` removes its files.
#pragma once

#include "git/hasher.h"
#include "git/id_table.h"
#include "git/object.h"
#include "platform/file.h"

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace maka::git {

constexpr std::string_view pack_signature{"PACK\0\0\0\2", 8};
constexpr std::string_view index_signature{"\377tOc\0\0\0\2", 8};
constexpr std::size_t pack_header_size = pack_signature.size() + sizeof(std::uint32_t);
constexpr unsigned offset_delta_code = 6;
constexpr unsigned id_delta_code = 7;
// In an index, marks an offset that is stored in the table of large ones.
constexpr std::uint32_t large_offset_flag = 1U << 31U;

struct PackEntry {
    // Nothing for a delta, which has one of the two kinds of base.
    std::optional<ObjectType> type = std::nullopt;
    std::optional<std::uint64_t> base_offset = std::nullopt;
    std::optional<ObjectId> base_id = std::nullopt;
    // Of the data once inflated.
    std::uint64_t size = 0;
    std::uint64_t data_offset = 0;
};

class Pack {
public:
    // `stem` is the path without `.pack` or `.idx`. Nothing if either file is absent; throws `unknown_format`
    // if they are not a matching pair with a version 2 index.
    static std::unique_ptr<Pack> open(const std::string& stem, HashAlgorithm hash);
    Pack(std::string stem, HashAlgorithm hash, platform::MappedFile data, platform::MappedFile index);

    [[nodiscard]] const std::string& stem() const { return stem_; }
    [[nodiscard]] const platform::MappedFile& data() const { return data_; }
    [[nodiscard]] const platform::MappedFile& index() const { return index_; }
    [[nodiscard]] const IdTable& ids() const { return ids_; }
    [[nodiscard]] ObjectId checksum() const;
    [[nodiscard]] std::uint64_t entries_end() const { return entries_end_; }

    [[nodiscard]] std::uint64_t offset_at(std::uint32_t position) const;
    [[nodiscard]] std::uint32_t crc_at(std::uint32_t position) const {
        return number_at<std::uint32_t>(crcs_, position);
    }
    [[nodiscard]] PackEntry entry_at(std::uint64_t offset) const;
    // The entry, its base, and so on to a whole object. Throws if they lead nowhere or in a circle.
    [[nodiscard]] std::vector<PackEntry> chain_at(std::uint64_t offset) const;
    // Where each of the entries at these ascending offsets ends. It reads the whole index.
    [[nodiscard]] std::vector<std::uint64_t> ends_of(std::span<const std::uint64_t> offsets) const;

    // Checks the checksums of both files.
    void verify() const;
    // Does some of that work ahead, until `stop` is set. Meanwhile other threads may call anything but
    // `verify`.
    void start_verifying(const std::atomic<bool>& stop) const;
    [[noreturn]] void damaged(std::string_view problem) const;

private:
    std::string stem_;
    HashAlgorithm hash_;
    platform::MappedFile data_;
    platform::MappedFile index_;
    IdTable ids_;
    std::string_view crcs_;
    std::string_view offsets_;
    std::string_view large_offsets_;
    std::uint64_t entries_end_ = 0;
    mutable Hasher hashed_{hash_};
    mutable std::size_t hashed_size_ = 0;
};

} // namespace maka::git
