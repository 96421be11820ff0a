// Names in the filesystem. A call whose failure is routine returns the error; the others throw `Error`.
// "Absent" always means that the name is not there: any other failure to look is an error.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

namespace maka::platform {

enum class FileKind { file, directory, symlink, other };

struct FileIdentity {
    std::uint64_t device = 0;
    std::uint64_t inode = 0;
    bool operator==(const FileIdentity&) const = default;
};

struct FileStatus {
    FileKind kind = FileKind::other;
    FileIdentity identity;
    std::uint64_t size = 0;
    unsigned mode = 0;
    unsigned owner = 0;
    unsigned group = 0;
    // On the filesystem's own clock: good only for comparing with other such stamps.
    std::int64_t change_stamp = 0;
    bool operator==(const FileStatus&) const = default;
};

enum class Symlinks { follow, keep };

bool is_absent(std::error_code error);
bool is_out_of_space(std::error_code error);

std::error_code get_status(const std::string& path, FileStatus& status, Symlinks symlinks = Symlinks::follow);
std::optional<FileStatus> status_of(const std::string& path, Symlinks symlinks = Symlinks::follow);

inline bool exists(const std::string& path) {
    return status_of(path, Symlinks::keep).has_value();
}

inline bool is_directory(const std::string& path) {
    const auto status = status_of(path);
    return status && status->kind == FileKind::directory;
}

enum class Access { read, write, execute, list_directory, change_directory };
std::error_code check_access(const std::string& path, Access access);

inline bool is_mounted_read_only(const std::string& directory) {
    return check_access(directory, Access::change_directory) == std::errc::read_only_file_system;
}

// A real path is absolute, and has every symlink resolved.
std::error_code get_real_path(const std::string& path, std::string& real);
std::optional<std::string> real_path_of(const std::string& path);
std::optional<std::string> read_symlink(const std::string& path);
std::string current_directory();
std::size_t longest_path();

struct DirectoryEntry {
    std::string name;
    FileKind kind;
};

// Returns up to `most` entries, in no order. An absent directory has none.
std::vector<DirectoryEntry> list_directory(const std::string& path, std::size_t most = SIZE_MAX);

std::error_code make_directory(const std::string& path);
std::error_code remove_empty_directory(const std::string& path);
std::error_code remove_file(const std::string& path);
// Replaces `to` in one step if it exists.
std::error_code rename_file(const std::string& from, const std::string& to);
// Fails if `to` exists.
std::error_code link_file(const std::string& from, const std::string& to);
std::error_code set_mode(const std::string& path, unsigned mode);

// Makes a file's content, or a directory's names, durable. A failed sync counts as absence only on FUSE and
// network filesystems, for a directory that is seen to have been removed meanwhile.
std::error_code sync_path(const std::string& path);
// What the sync call itself answered, in a form that nobody can take for absence.
std::error_code as_sync_failure(std::error_code error);
// Makes all of the filesystem that holds `path` durable; false where one call cannot promise that.
bool sync_filesystem(const std::string& path);

// Cuts a file back to `size` bytes, which needs no free space.
std::error_code truncate_file(const std::string& path, std::uint64_t size);
// Sets a file's modification time to now. Only its owner may.
std::error_code touch_file(const std::string& path);

} // namespace maka::platform
