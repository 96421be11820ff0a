#include "platform/base/filesystem.h"

#include "platform/base/error.h"
#include "platform/base/path.h"
#include "platform/base/posix.h"

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <dirent.h>
#include <fcntl.h>
#include <memory>
#include <unistd.h>

namespace maka::platform {
namespace {

using PathBuffer = std::array<char, PATH_MAX>;

FileKind kind_of(mode_t mode) {
    if (S_ISREG(mode)) {
        return FileKind::file;
    }
    if (S_ISDIR(mode)) {
        return FileKind::directory;
    }
    return S_ISLNK(mode) ? FileKind::symlink : FileKind::other;
}

int access_bits(Access access) {
    switch (access) {
    case Access::read:
        return R_OK;
    case Access::write:
        return W_OK;
    case Access::execute:
        return X_OK;
    case Access::list_directory:
        return R_OK | X_OK;
    case Access::change_directory:
        return W_OK | X_OK;
    }
    return F_OK;
}

// Returns and sets `errno` as a system call does.
int read_directory(const std::string& path, std::size_t most, std::vector<DirectoryEntry>& entries) {
    entries.clear();
    const auto close = [](DIR* open) { ::closedir(open); };
    std::unique_ptr<DIR, decltype(close)> directory(::opendir(path.c_str()), close);
    while (directory) {
        errno = 0;
        const dirent* entry = entries.size() < most ? ::readdir(directory.get()) : nullptr;
        if (entry == nullptr) {
            break;
        }
        const std::string_view name = entry->d_name;
        if (name == "." || name == "..") {
            continue;
        }
        if (entry->d_type != DT_UNKNOWN) {
            entries.push_back({std::string(name), kind_of(static_cast<mode_t>(DTTOIF(entry->d_type)))});
        } else if (const auto status = status_of(join(path, name), Symlinks::keep)) {
            entries.push_back({std::string(name), status->kind});
        }
    }
    const int error = errno;
    directory.reset();
    errno = error;
    return error == 0 ? 0 : -1;
}

// A local filesystem syncs a removed directory without complaint, so there every failure is the disk's.
bool was_removed(const std::string& path, const struct stat& opened) {
    FileStatus named;
    const std::error_code error = get_status(path, named);
    if (!S_ISDIR(opened.st_mode) ||
        (error ? !is_absent(error) : named.identity == to_status(opened).identity)) {
        return false;
    }
    std::string survivor = path;
    while (is_absent(get_status(survivor, named)) && parent_of(survivor) != survivor) {
        survivor = std::string(parent_of(survivor));
    }
    return is_served_remotely(survivor);
}

// Returns and sets `errno` as a system call does.
int open_with_status(const std::string& path, struct stat& status) {
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 || ::fstat(descriptor, &status) == 0) {
        return descriptor;
    }
    const int error = errno;
    ::close(descriptor);
    errno = error;
    return -1;
}

} // namespace

FileStatus to_status(const struct stat& raw) {
    const timespec changed = change_time(raw);
    return {.kind = kind_of(raw.st_mode),
            .identity = {static_cast<std::uint64_t>(raw.st_dev), raw.st_ino},
            .size = static_cast<std::uint64_t>(raw.st_size),
            .mode = raw.st_mode & 07777U,
            .owner = raw.st_uid,
            .group = raw.st_gid,
            .change_stamp = changed.tv_sec * 1'000'000'000 + changed.tv_nsec};
}

bool is_out_of_space(std::error_code error) {
    return error.value() == ENOSPC || error.value() == EDQUOT;
}

std::error_code get_status(const std::string& path, FileStatus& status, Symlinks symlinks) {
    struct stat raw {};
    const int flags = symlinks == Symlinks::keep ? AT_SYMLINK_NOFOLLOW : 0;
    if (retry_stale([&] { return ::fstatat(AT_FDCWD, path.c_str(), &raw, flags); }) < 0) {
        return last_error();
    }
    status = to_status(raw);
    return {};
}

std::error_code check_access(const std::string& path, Access access) {
    return error_of(retry_stale([&] { return ::access(path.c_str(), access_bits(access)); }));
}

std::error_code get_real_path(const std::string& path, std::string& real) {
    PathBuffer buffer;
    if (retry_stale([&] { return ::realpath(path.c_str(), buffer.data()) == nullptr ? -1 : 0; }) < 0) {
        return last_error();
    }
    real = buffer.data();
    return {};
}

std::optional<std::string> read_symlink(const std::string& path) {
    PathBuffer buffer;
    const ssize_t length =
        retry_stale([&] { return ::readlink(path.c_str(), buffer.data(), buffer.size()); });
    if (length < 0) {
        return std::nullopt;
    }
    return std::string(buffer.data(), static_cast<std::size_t>(length));
}

std::string current_directory() {
    PathBuffer buffer;
    if (::getcwd(buffer.data(), buffer.size()) == nullptr) {
        fail(last_error(), "resolve", ".");
    }
    return buffer.data();
}

std::size_t root_length(std::string_view path) {
    return path.starts_with('/') ? 1 : 0;
}

std::size_t longest_path() {
    return PATH_MAX - 1;
}

std::vector<DirectoryEntry> list_directory(const std::string& path, std::size_t most) {
    std::vector<DirectoryEntry> entries;
    const std::error_code error = error_of(retry_stale([&] { return read_directory(path, most, entries); }));
    check(is_absent(error) ? std::error_code() : error, "list", path);
    return entries;
}

std::error_code make_directory(const std::string& path) {
    return error_of(retry_stale([&] { return ::mkdir(path.c_str(), 0777); }));
}

std::error_code remove_empty_directory(const std::string& path) {
    return error_of(retry_stale([&] { return ::rmdir(path.c_str()); }, Repeatable::only_if_stale));
}

std::error_code remove_file(const std::string& path) {
    return error_of(retry_stale([&] { return ::unlink(path.c_str()); }, Repeatable::only_if_stale));
}

std::error_code rename_file(const std::string& from, const std::string& to) {
    return error_of(
        retry_stale([&] { return ::rename(from.c_str(), to.c_str()); }, Repeatable::only_if_stale));
}

std::error_code link_file(const std::string& from, const std::string& to) {
    return error_of(retry_stale([&] { return ::link(from.c_str(), to.c_str()); }, Repeatable::only_if_stale));
}

std::error_code set_mode(const std::string& path, unsigned mode) {
    return error_of(retry_stale([&] { return ::chmod(path.c_str(), static_cast<mode_t>(mode)); }));
}

std::error_code sync_path(const std::string& path) {
    struct stat opened {};
    const int descriptor = retry_stale([&] { return open_with_status(path, opened); });
    if (descriptor < 0) {
        return last_error();
    }
    // A failed sync is never repeated: the second could succeed with the data lost.
    const std::error_code error = error_of(retry_interrupted([&] { return sync_descriptor(descriptor); }));
    const bool is_gone = error && was_removed(path, opened);
    ::close(descriptor);
    return is_gone ? std::make_error_code(std::errc::no_such_file_or_directory) : as_sync_failure(error);
}

std::error_code truncate_file(const std::string& path, std::uint64_t size) {
    return error_of(retry_interrupted([&] { return ::truncate(path.c_str(), static_cast<off_t>(size)); }));
}

} // namespace maka::platform
