// Git's lock-file protocol: whoever creates `<path>.lock` may replace or remove `<path>`.
#pragma once

#include "git/base/permissions.h"

#include <optional>
#include <string>
#include <string_view>
#include <system_error>

namespace maka::git {

class LockFile {
public:
    // Creates `lock_path` holding `content`, durably. If `staged` names a durable file with that content, the
    // lock is a hard link to it, which takes no write and no sync. On failure `error` says why:
    // `file_exists` means that someone else holds the lock.
    static std::optional<LockFile> take(const std::string& lock_path, std::string_view content,
                                        const std::string& staged, const Permissions& permissions,
                                        std::error_code& error);

    LockFile(LockFile&& other) noexcept;
    LockFile& operator=(LockFile&& other) noexcept;
    // Gives the lock up, changing nothing.
    ~LockFile();

    // Puts the content in place at `path`, which releases the lock.
    void commit(const std::string& path) &&;

private:
    explicit LockFile(std::string lock_path) : lock_path_(std::move(lock_path)) {}

    std::string lock_path_;
};

} // namespace maka::git
