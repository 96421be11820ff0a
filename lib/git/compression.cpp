#include "git/compression.h"

#include "git/libgit2.h"
#include "git/slices.h"

#include <libdeflate.h>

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

std::optional<std::string> inflated(std::string_view stream, std::uint64_t size, std::size_t* used) {
    constexpr std::uint64_t best_possible_ratio = 1032;
    if (size / best_possible_ratio > stream.size()) {
        return std::nullopt;
    }
    thread_local const Handle<libdeflate_decompressor, libdeflate_free_decompressor> decompressor(
        allocated(libdeflate_alloc_decompressor()));
    std::string data(size, '\0');
    if (libdeflate_zlib_decompress_ex(decompressor.get(), stream.data(), stream.size(), data.data(), size,
                                      used, nullptr) != LIBDEFLATE_SUCCESS) {
        return std::nullopt;
    }
    return data;
}

std::uint32_t crc_of(std::string_view data, std::uint32_t crc_so_far) {
    for_each_slice(data, [&](std::string_view slice) {
        crc_so_far = libdeflate_crc32(crc_so_far, slice.data(), slice.size());
    });
    return crc_so_far;
}

} // namespace maka::git
