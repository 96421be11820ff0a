#include "git/packs/pack_writer.h"

#include "git/base/compression.h"
#include "git/packs/pack.h"
#include "platform/base/error.h"

#include <algorithm>
#include <limits>

namespace maka::git {
namespace {

constexpr std::size_t buffer_size = 1U << 20U;

std::string entry_header(unsigned code, std::uint64_t size) {
    std::string header;
    std::uint64_t byte = code << 4U | (size & 0xfU);
    for (size >>= 4U; size > 0; size >>= 7U) {
        header += static_cast<char>(byte | 0x80U);
        byte = size & 0x7fU;
    }
    return header += static_cast<char>(byte);
}

std::string encoded_distance(std::uint64_t distance) {
    std::string bytes(1, static_cast<char>(distance & 0x7fU));
    while ((distance >>= 7U) > 0) {
        bytes += static_cast<char>(--distance | 0x80U);
    }
    std::ranges::reverse(bytes);
    return bytes;
}

} // namespace

PackWriter::PackWriter(const platform::File& file, std::size_t count, HashAlgorithm hash)
    : file_(file), count_(count), hash_(hash), hasher_(hash) {
    rows_.reserve(count);
    std::string header(pack_signature);
    append_number(header, static_cast<std::uint32_t>(count));
    append(header);
}

std::string PackWriter::entry_for(const Object& object) {
    std::string entry = entry_header(static_cast<unsigned>(object.type), object.data.size());
    append_deflated(entry, object.data, Effort::packed);
    return entry;
}

std::uint64_t PackWriter::add_delta(const ObjectId& id, std::uint64_t base_offset, std::uint64_t size,
                                    std::string_view deflated) {
    const std::string header = entry_header(offset_delta_code, size) + encoded_distance(size_ - base_offset);
    return add(id, header, deflated, crc_of(deflated, crc_of(header)));
}

std::uint64_t PackWriter::add_stored(const ObjectId& id, std::string_view entry, std::uint32_t crc) {
    return add(id, {}, entry, crc);
}

std::uint64_t PackWriter::add(const ObjectId& id, std::string_view header, std::string_view data,
                              std::uint32_t crc) {
    rows_.push_back({id, crc, size_});
    append(header);
    append(data);
    return rows_.back().offset;
}

void PackWriter::append(std::string_view bytes) {
    size_ += bytes.size();
    while (!bytes.empty()) {
        const std::string_view piece = bytes.substr(0, buffer_size - buffer_.size());
        buffer_ += piece;
        bytes.remove_prefix(piece.size());
        if (buffer_.size() == buffer_size) {
            flush();
            file_.start_writeback();
        }
    }
}

void PackWriter::flush() {
    hasher_.add(buffer_);
    file_.write(buffer_);
    buffer_.clear();
}

ObjectId PackWriter::finish(const platform::File& index) {
    if (rows_.size() != count_ || count_ > std::numeric_limits<std::uint32_t>::max()) {
        throw Error(Fault::internal, "a pack does not hold the objects that its header counts");
    }
    flush();
    const ObjectId checksum = hasher_.finish();
    file_.write(checksum.raw());
    index.write(make_index(checksum));
    return checksum;
}

std::string PackWriter::make_index(const ObjectId& checksum) {
    std::ranges::sort(rows_, {}, &Row::id);
    std::string index(index_signature);
    auto next = rows_.begin();
    for (unsigned byte = 0; byte < 256; ++byte) {
        next = std::partition_point(next, rows_.end(), [&](const Row& row) {
            return static_cast<unsigned char>(row.id.raw().front()) <= byte;
        });
        append_number(index, static_cast<std::uint32_t>(next - rows_.begin()));
    }
    for (const Row& row : rows_) {
        index += row.id.raw();
    }
    for (const Row& row : rows_) {
        append_number(index, row.crc);
    }
    std::string large_offsets;
    for (const Row& row : rows_) {
        const bool is_large = row.offset >= large_offset_flag;
        const std::uint64_t slot = large_offsets.size() / sizeof row.offset;
        append_number(index, static_cast<std::uint32_t>(is_large ? large_offset_flag | slot : row.offset));
        if (is_large) {
            append_number(large_offsets, row.offset);
        }
    }
    index += large_offsets;
    index += checksum.raw();
    return index += Hasher(hash_).add(index).finish().raw();
}

} // namespace maka::git
