#include "platform/base/file.h"

#include "platform/base/error.h"

#include <array>
#include <utility>

namespace maka::platform {

File File::require(const std::string& path, Mode mode) {
    std::error_code error;
    auto file = try_open(path, mode, error);
    if (!file) {
        fail(error, mode == Mode::create_new ? "create" : "open", path);
    }
    return std::move(*file);
}

std::optional<File> File::open(const std::string& path) {
    std::error_code error;
    auto file = try_open(path, Mode::read, error);
    if (!is_absent(error)) {
        check(error, "read", path);
    }
    return file;
}

File::File(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, closed)), path_(std::move(other.path_)) {}

File& File::operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    std::swap(path_, other.path_);
    return *this;
}

void File::read_pieces(const std::function<void(std::string_view)>& take) const {
    std::array<char, 65536> buffer;
    while (const std::size_t count = read_some(buffer)) {
        take({buffer.data(), count});
    }
}

std::string File::read_rest() const {
    std::string content;
    read_pieces([&](std::string_view piece) { content += piece; });
    return content;
}

std::optional<MappedFile> MappedFile::open(const std::string& path) {
    const auto file = File::open(path);
    if (!file) {
        return std::nullopt;
    }
    const FileStatus status = file->status();
    if (status.kind != FileKind::file) {
        fail(std::make_error_code(std::errc::invalid_argument), "read", path);
    }
    if (status.size == 0) {
        return MappedFile(nullptr, status);
    }
    return map(*file, status);
}

MappedFile::MappedFile(MappedFile&& other) noexcept
    : address_(std::exchange(other.address_, nullptr)), status_(other.status_) {}

MappedFile& MappedFile::operator=(MappedFile&& other) noexcept {
    std::swap(address_, other.address_);
    std::swap(status_, other.status_);
    return *this;
}

std::optional<std::string> read_file(const std::string& path) {
    const auto file = File::open(path);
    return file ? std::optional(file->read_rest()) : std::nullopt;
}

void write_new_file(const std::string& path, std::string_view content) {
    File file = File::require(path, File::Mode::create_new);
    file.write(content);
    file.close();
}

} // namespace maka::platform
