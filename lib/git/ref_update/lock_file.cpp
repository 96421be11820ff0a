#include "git/ref_update/lock_file.h"

#include "platform/base/error.h"
#include "platform/base/file.h"

#include <utility>

namespace maka::git {

using platform::File;

std::optional<LockFile> LockFile::take(const std::string& lock_path, std::string_view content,
                                       const std::string& staged, const Permissions& permissions,
                                       std::error_code& error) {
    if (!staged.empty()) {
        error =
            permissions.with_directory_for(lock_path, [&] { return platform::link_file(staged, lock_path); });
        if (!error) {
            return LockFile(lock_path);
        }
        if (error == std::errc::file_exists) {
            return std::nullopt;
        }
        // No hard links here, or `git prune` took the staged file. Any other cause will show again below.
    }
    std::optional<File> file;
    error = permissions.with_directory_for(lock_path, [&] {
        std::error_code result;
        file = File::try_open(lock_path, File::Mode::create_new, result);
        return result;
    });
    if (!file) {
        return std::nullopt;
    }
    LockFile lock(lock_path);
    if (!content.empty()) {
        permissions.apply(lock_path);
        file->write(content);
        file->close();
        check(platform::sync_path(lock_path), "sync", lock_path);
    }
    return lock;
}

LockFile::LockFile(LockFile&& other) noexcept : lock_path_(std::exchange(other.lock_path_, {})) {}

LockFile& LockFile::operator=(LockFile&& other) noexcept {
    std::swap(lock_path_, other.lock_path_);
    return *this;
}

LockFile::~LockFile() {
    if (!lock_path_.empty()) {
        platform::remove_file(lock_path_);
    }
}

void LockFile::commit(const std::string& path) && {
    check(platform::rename_file(lock_path_, path), "replace", path);
    lock_path_.clear();
}

} // namespace maka::git
