#include "platform/base/file.h"

#include "platform/base/error.h"
#include "platform/base/heartbeat.h"
#include "platform/base/posix.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <utility>

namespace maka::platform {
namespace {

int flags_for(File::Mode mode) {
    // O_NONBLOCK: a FIFO in a file's place must not hang the reader.
    switch (mode) {
    case File::Mode::read:
        return O_RDONLY | O_NONBLOCK;
    case File::Mode::read_unless_symlink:
        return O_RDONLY | O_NONBLOCK | O_NOFOLLOW;
    case File::Mode::create_new:
        return O_WRONLY | O_CREAT | O_EXCL;
    case File::Mode::append:
        return O_WRONLY | O_APPEND;
    case File::Mode::append_or_create:
        return O_WRONLY | O_APPEND | O_CREAT;
    case File::Mode::update_or_create:
        return O_RDWR | O_CREAT;
    }
    return O_RDONLY;
}

} // namespace

std::optional<File> File::try_open(const std::string& path, Mode mode, std::error_code& error,
                                   unsigned permissions) {
    const int descriptor =
        retry_stale([&] { return ::open(path.c_str(), flags_for(mode) | O_CLOEXEC, permissions); });
    error = error_of(descriptor);
    if (error) {
        return std::nullopt;
    }
    return File(descriptor, path);
}

File::~File() {
    if (descriptor_ > STDERR_FILENO) {
        ::close(descriptor_);
    }
}

std::size_t File::read_some(std::span<char> buffer) const {
    const ssize_t count =
        retry_interrupted([&] { return ::read(descriptor_, buffer.data(), buffer.size()); });
    check(error_of(count), "read", path_);
    beat();
    return static_cast<std::size_t>(count);
}

void File::write(std::string_view data) const {
    while (!data.empty()) {
        const ssize_t count =
            retry_interrupted([&] { return ::write(descriptor_, data.data(), data.size()); });
        check(error_of(count), "write", path_);
        beat();
        data.remove_prefix(static_cast<std::size_t>(count));
    }
}

void File::close() {
    check(error_of(::close(std::exchange(descriptor_, closed))), "write", path_);
}

FileStatus File::status() const {
    struct stat raw {};
    check(error_of(::fstat(descriptor_, &raw)), "look at", path_);
    return to_status(raw);
}

MappedFile MappedFile::map(const File& file, const FileStatus& status) {
    const std::string& path = file.path();
    void* address = ::mmap(nullptr, status.size, PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
    if (address == MAP_FAILED) {
        fail(last_error(), "read", path);
    }
    return {address, status};
}

MappedFile::~MappedFile() {
    if (address_ != nullptr) {
        ::munmap(address_, status_.size);
    }
}

const File& standard_input() {
    static const File file(STDIN_FILENO, "standard input");
    return file;
}

const File& standard_output() {
    static const File file(STDOUT_FILENO, "standard output");
    return file;
}

const File& standard_error() {
    static const File file(STDERR_FILENO, "standard error");
    return file;
}

void write_standard_error(std::string_view text) {
    retry_interrupted([&] { return ::write(STDERR_FILENO, text.data(), text.size()); });
}

bool is_terminal(const File& file) {
    return ::isatty(file.descriptor()) == 1;
}

} // namespace maka::platform
