#include "git/base/compression.h"

#include "git/base/libgit2.h"
#include "git/base/slices.h"

#include <libdeflate.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <new>

namespace maka::git {
namespace {

template <typename T>
T* allocated(T* pointer) {
    if (pointer == nullptr) {
        throw std::bad_alloc();
    }
    return pointer;
}

} // namespace

void append_deflated(std::string& output, std::string_view data, Effort effort) {
    thread_local std::array<Handle<libdeflate_compressor, libdeflate_free_compressor>, 2> compressors;
    auto& compressor = compressors.at(static_cast<std::size_t>(effort));
    if (!compressor) {
        compressor.reset(allocated(libdeflate_alloc_compressor(effort == Effort::loose ? 1 : 4)));
    }
    const std::size_t start = output.size();
    const std::size_t room = libdeflate_zlib_compress_bound(compressor.get(), data.size());
    output.resize(start + room);
    output.resize(start +
                  libdeflate_zlib_compress(compressor.get(), data.data(), data.size(), &output[start], room));
}

std::optional<std::size_t> inflate_into(std::string& data, std::string_view stream, std::uint64_t size) {
    constexpr std::uint64_t best_possible_ratio = 1032;
    if (size / best_possible_ratio > stream.size()) {
        return std::nullopt;
    }
    thread_local const Handle<libdeflate_decompressor, libdeflate_free_decompressor> decompressor(
        allocated(libdeflate_alloc_decompressor()));
    data.resize(size);
    std::size_t used = 0;
    if (libdeflate_zlib_decompress_ex(decompressor.get(), stream.data(), stream.size(), data.data(), size,
                                      &used, nullptr) != LIBDEFLATE_SUCCESS) {
        return std::nullopt;
    }
    return used;
}

std::optional<std::string> inflated(std::string_view stream, std::uint64_t size) {
    std::string data;
    return inflate_into(data, stream, size) ? std::optional(std::move(data)) : std::nullopt;
}

bool inflate_in_pieces(std::string_view stream, std::uint64_t size,
                       const std::function<void(std::string_view)>& take) {
    constexpr std::size_t piece_size = 256U << 10U;
    z_stream zlib{};
    if (inflateInit(&zlib) != Z_OK) {
        throw std::bad_alloc();
    }
    const Handle<z_stream, inflateEnd> guard(&zlib);
    std::string piece(piece_size, '\0');
    int result = Z_OK;
    while (result == Z_OK) {
        const std::size_t offered = std::min(stream.size(), piece_size);
        zlib.next_in = reinterpret_cast<const Bytef*>(stream.data());
        zlib.avail_in = static_cast<uInt>(offered);
        zlib.next_out = reinterpret_cast<Bytef*>(piece.data());
        zlib.avail_out = piece_size;
        result = inflate(&zlib, Z_NO_FLUSH);
        stream.remove_prefix(offered - zlib.avail_in);
        const std::size_t made = piece_size - zlib.avail_out;
        if (made > size) {
            return false;
        }
        size -= made;
        take({piece.data(), made});
    }
    if (result == Z_MEM_ERROR) {
        throw std::bad_alloc();
    }
    return result == Z_STREAM_END && size == 0 && stream.empty();
}

std::uint32_t crc_of(std::string_view data, std::uint32_t crc_so_far) {
    for_each_slice(data, [&](std::string_view slice) {
        crc_so_far = libdeflate_crc32(crc_so_far, slice.data(), slice.size());
    });
    return crc_so_far;
}

} // namespace maka::git
