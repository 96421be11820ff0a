// A pack and its index as stored bytes, so that entries can move without being inflated. libgit2 has no
// interface for that. A pack stays readable after `git gc` removes its files.
#pragma once

#include "git/base/hasher.h"
#include "git/formats/id_table.h"
#include "git/formats/object.h"
#include "platform/base/file.h"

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
    // A delta has no type, but one of the two kinds of base.
    std::optional<ObjectType> type = std::nullopt;
    std::optional<std::uint64_t> base_offset = std::nullopt;
    std::optional<ObjectId> base_id = std::nullopt;
    // The size of the data once inflated.
    std::uint64_t size = 0;
    std::uint64_t data_offset = 0;
};

struct PackExtent {
    // There is no position if the index has no entry at that offset.
    std::optional<std::uint32_t> position;
    std::uint64_t end;
};

class PackVerifier;

class Pack {
public:
    // `stem` is the path without `.pack` or `.idx`. Returns nothing if either file is absent, and throws
    // `unknown_format` if they are not a matching pair with a version 2 index.
    static std::unique_ptr<Pack> open(const std::string& stem, HashAlgorithm hash);
    Pack(std::string stem, HashAlgorithm hash, platform::MappedFile data, platform::MappedFile index);
    ~Pack();

    [[nodiscard]] const std::string& stem() const { return stem_; }
    [[nodiscard]] const platform::MappedFile& data() const { return data_; }
    [[nodiscard]] const platform::MappedFile& index() const { return index_; }
    [[nodiscard]] const IdTable& ids() const { return ids_; }
    [[nodiscard]] ObjectId checksum() const;
    [[nodiscard]] ObjectId index_checksum() const;
    [[nodiscard]] std::uint64_t entries_end() const { return entries_end_; }

    [[nodiscard]] std::uint64_t offset_at(std::uint32_t position) const;
    [[nodiscard]] std::uint32_t crc_at(std::uint32_t position) const {
        return number_at<std::uint32_t>(crcs_, position);
    }
    [[nodiscard]] PackEntry entry_at(std::uint64_t offset) const;
    // The offset of a delta's base. Nothing for a whole object, or if the pack lacks the base.
    [[nodiscard]] std::optional<std::uint64_t> base_of(const PackEntry& entry) const;
    // The entry, its base, and so on to a whole object. Throws if they lead nowhere or in a circle.
    [[nodiscard]] std::vector<PackEntry> chain_at(std::uint64_t offset) const;
    // The object that a chain makes, as leniently as git reads it. Nothing if it cannot be read.
    [[nodiscard]] std::optional<Object> rebuild(const std::vector<PackEntry>& chain) const;
    // The extents of the entries at these ascending offsets. This reads the whole index.
    [[nodiscard]] std::vector<PackExtent> extents_at(std::span<const std::uint64_t> offsets) const;

    // No other call checks an entry against its id; the verifier does.
    [[nodiscard]] PackVerifier& verifier() const { return *verifier_; }
    // Throws unless the index is in order, has no spare bytes, and starts at the pack's first entry.
    void expect_regular_index() const;
    [[noreturn]] void damaged(std::string_view problem) const;
    [[noreturn]] void damaged_copy(const ObjectId& id) const;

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
    std::unique_ptr<PackVerifier> verifier_;
};

struct PackedObject {
    // The pack lives as long as any database that has opened it.
    const Pack* pack;
    // The object's position in the pack's index.
    std::uint32_t position;
};

// The paths, without extension, of the packs in an object directory.
std::vector<std::string> list_pack_stems(const std::string& object_dir);
// Whether this user may not read the pack, or its index.
bool is_forbidden_pack(const std::string& stem);

} // namespace maka::git
