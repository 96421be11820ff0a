// Writes a pack and its index. Each `add` returns the entry's offset, by which a later delta names its base.
#pragma once

#include "git/base/hasher.h"
#include "git/formats/object.h"
#include "platform/base/file.h"

#include <initializer_list>
#include <string>
#include <vector>

namespace maka::git {

class PackWriter {
public:
    // `file` must outlive this. Exactly `count` objects must be added.
    PackWriter(const platform::File& file, std::size_t count, HashAlgorithm hash);

    // The entry that holds an object whole, for `add_stored`.
    static std::string entry_for(const Object& object);
    // `size` is that of the delta before it was deflated.
    std::uint64_t add_delta(const ObjectId& id, std::uint64_t base_offset, std::uint64_t size,
                            std::string_view deflated);
    // A whole entry of another pack, which must not name its base by offset.
    std::uint64_t add_stored(const ObjectId& id, std::string_view entry, std::uint32_t crc);

    // Returns the pack's checksum.
    ObjectId finish(const platform::File& index);
    [[nodiscard]] std::uint64_t size() const { return size_; }

private:
    struct Row {
        ObjectId id;
        std::uint32_t crc;
        std::uint64_t offset;
    };

    std::uint64_t add(const ObjectId& id, std::string_view header, std::string_view data, std::uint32_t crc);
    void append(std::string_view bytes);
    void flush();
    std::string make_index(const ObjectId& checksum);

    const platform::File& file_;
    std::size_t count_;
    HashAlgorithm hash_;
    Hasher hasher_;
    std::string buffer_;
    std::uint64_t size_ = 0;
    std::vector<Row> rows_;
};

} // namespace maka::git
