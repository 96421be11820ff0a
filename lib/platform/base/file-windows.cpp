// A descriptor of the C runtime only holds the handle. Data never passes through it, so all of it is binary.
#include "platform/base/file.h"

#include "platform/base/error.h"
#include "platform/base/heartbeat.h"
#include "platform/base/win32.h"

#include <algorithm>
#include <fcntl.h>
#include <io.h>
#include <utility>

namespace maka::platform {
namespace {

constexpr int last_standard_descriptor = 2;

DWORD piece_of(std::size_t size) {
    return static_cast<DWORD>(std::min<std::size_t>(size, 1U << 30U));
}

struct Opening {
    DWORD access;
    DWORD disposition;
};

Opening opening_for(File::Mode mode) {
    constexpr DWORD appending = FILE_GENERIC_WRITE & ~static_cast<DWORD>(FILE_WRITE_DATA);
    switch (mode) {
    case File::Mode::read:
    case File::Mode::read_unless_symlink:
        break;
    case File::Mode::create_new:
        return {GENERIC_WRITE, CREATE_NEW};
    case File::Mode::append:
        return {appending, OPEN_EXISTING};
    case File::Mode::append_or_create:
        return {appending, OPEN_ALWAYS};
    case File::Mode::update_or_create:
        return {GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS};
    }
    return {GENERIC_READ, OPEN_EXISTING};
}

// A file that is mapped cannot be replaced, so only files that are named for their content are mapped.
bool may_map(std::string_view path) {
    return path.ends_with(".pack") || path.ends_with(".idx") || path.ends_with(".graph");
}

} // namespace

HANDLE handle_of(const File& file) {
    return reinterpret_cast<HANDLE>(::_get_osfhandle(file.descriptor()));
}

File file_of(Handle handle, const std::string& path) {
    const int descriptor = ::_open_osfhandle(reinterpret_cast<std::intptr_t>(handle.get()), _O_NOINHERIT);
    if (descriptor < 0) {
        fail(std::make_error_code(std::errc::too_many_files_open), "open", path);
    }
    static_cast<void>(handle.release());
    return {descriptor, path};
}

// A new file inherits its directory's access list, so `permissions` has no part.
std::optional<File> File::try_open(const std::string& path, Mode mode, std::error_code& error,
                                   unsigned /*permissions*/) {
    if (FileStatus status; mode == Mode::read_unless_symlink && !get_status(path, status, Symlinks::keep) &&
                           status.kind == FileKind::symlink) {
        error = std::make_error_code(std::errc::too_many_symbolic_link_levels);
        return std::nullopt;
    }
    const auto [access, disposition] = opening_for(mode);
    Handle handle = open_handle(path, access | FILE_READ_ATTRIBUTES | READ_CONTROL, disposition, 0, error);
    return handle ? std::optional(file_of(std::move(handle), path)) : std::nullopt;
}

File::~File() {
    if (descriptor_ > last_standard_descriptor) {
        ::_close(descriptor_);
    }
}

std::size_t File::read_some(std::span<char> buffer) const {
    DWORD count = 0;
    // A pipe passes on an empty write as an empty read, which is not its end.
    do {
        if (::ReadFile(handle_of(*this), buffer.data(), piece_of(buffer.size()), &count, nullptr) == FALSE) {
            if (::GetLastError() == ERROR_BROKEN_PIPE) {
                return 0;
            }
            fail(last_error(), "read", path_);
        }
    } while (count == 0 && !buffer.empty() && ::GetFileType(handle_of(*this)) == FILE_TYPE_PIPE);
    beat();
    return count;
}

void File::write(std::string_view data) const {
    for (DWORD count = 0; !data.empty(); data.remove_prefix(count)) {
        check(
            error_unless(::WriteFile(handle_of(*this), data.data(), piece_of(data.size()), &count, nullptr)),
            "write", path_);
        beat();
    }
}

// Windows has no such call, and it would be only a hint.
void File::start_writeback() const {}

void File::close() {
    if (::_close(std::exchange(descriptor_, closed)) < 0) {
        fail(std::make_error_code(std::errc::io_error), "write", path_);
    }
}

FileStatus File::status() const {
    FileStatus status;
    check(status_of_handle(handle_of(*this), status), "look at", path_);
    return status;
}

MappedFile MappedFile::map(const File& file, const FileStatus& status) {
    const std::string& path = file.path();
    const bool is_copy = !may_map(path);
    const Handle section(::CreateFileMappingW(
        is_copy ? INVALID_HANDLE_VALUE : handle_of(file), nullptr, is_copy ? PAGE_READWRITE : PAGE_READONLY,
        static_cast<DWORD>(status.size >> 32U), static_cast<DWORD>(status.size), nullptr));
    void* address =
        section ? ::MapViewOfFile(section.get(), is_copy ? FILE_MAP_WRITE : FILE_MAP_READ, 0, 0, 0) : nullptr;
    check(error_unless(address != nullptr), "read", path);
    MappedFile mapped(address, status);
    for (std::span rest(static_cast<char*>(address), status.size); is_copy && !rest.empty();) {
        const std::size_t count = file.read_some(rest);
        if (count == 0) {
            fail(std::make_error_code(std::errc::io_error), "read", path);
        }
        rest = rest.subspan(count);
    }
    return mapped;
}

MappedFile::~MappedFile() {
    if (address_ != nullptr) {
        ::UnmapViewOfFile(address_);
    }
}

// NTFS has no reflinks.
bool reflink(const File& /*source*/, const File& /*empty*/) {
    return false;
}

const File& standard_input() {
    static const File file(0, "standard input");
    return file;
}

const File& standard_output() {
    static const File file(1, "standard output");
    return file;
}

const File& standard_error() {
    static const File file(last_standard_descriptor, "standard error");
    return file;
}

void write_standard_error(std::string_view text) {
    DWORD count = 0;
    ::WriteFile(handle_of(standard_error()), text.data(), piece_of(text.size()), &count, nullptr);
}

bool is_terminal(const File& file) {
    DWORD mode = 0;
    return ::GetConsoleMode(handle_of(file), &mode) != FALSE;
}

} // namespace maka::platform
