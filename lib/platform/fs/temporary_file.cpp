#include "platform/fs/temporary_file.h"

#include "platform/base/error.h"
#include "platform/base/system.h"

#include <utility>

namespace maka::platform {
namespace {

std::optional<File> create_new(const std::string& path, unsigned permissions) {
    std::error_code error;
    auto file = File::try_open(path, File::Mode::create_new, error, permissions);
    if (error != std::errc::file_exists) {
        check(error, "create", path);
    }
    return file;
}

File create_unique(const std::string& prefix, unsigned permissions) {
    constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyz012345";
    while (true) {
        std::string path = prefix;
        std::uint64_t bits = random_number();
        for (int count = 0; count < 10; ++count, bits /= letters.size()) {
            path += letters[bits % letters.size()];
        }
        if (auto file = create_new(path, permissions)) {
            return std::move(*file);
        }
    }
}

} // namespace

TemporaryFile::TemporaryFile(const std::string& prefix, unsigned permissions)
    : file_(create_unique(prefix, permissions)) {}

std::optional<TemporaryFile> TemporaryFile::claim(const std::string& path, unsigned permissions) {
    auto file = create_new(path, permissions);
    return file ? std::optional(TemporaryFile(std::move(*file))) : std::nullopt;
}

std::optional<TemporaryFile> TemporaryFile::link(const std::string& from, const std::string& path) {
    return link_file(from, path) ? std::nullopt : std::optional(TemporaryFile(File(File::closed, path)));
}

TemporaryFile::TemporaryFile(TemporaryFile&& other) noexcept
    : file_(std::move(other.file_)), is_link_(other.is_link_), owned_(std::exchange(other.owned_, false)) {}

TemporaryFile& TemporaryFile::operator=(TemporaryFile&& other) noexcept {
    std::swap(file_, other.file_);
    std::swap(is_link_, other.is_link_);
    std::swap(owned_, other.owned_);
    return *this;
}

TemporaryFile::~TemporaryFile() {
    if (owned_) {
        remove_file(path());
    }
}

void TemporaryFile::close() {
    if (file_.descriptor() != File::closed) {
        file_.close();
    }
}

std::error_code TemporaryFile::rename_to(const std::string& destination) {
    const std::error_code error = rename_file(path(), destination);
    // Between two links to one file a rename succeeds and leaves both, so a link stays ours to remove.
    owned_ = error || is_link_;
    return error;
}

std::string TemporaryFile::release() && {
    owned_ = false;
    return path();
}

} // namespace maka::platform
