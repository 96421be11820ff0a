// Reflogs, kept as stock git keeps them.
#pragma once

#include "git/base/permissions.h"
#include "git/repo/repository.h"

#include <string>
#include <string_view>

namespace maka::git {

// Where a line was written.
struct ReflogEntry {
    std::string path;
    std::uint64_t start;
    std::uint64_t end;
    bool made_the_file;

    // Removes the line of a change that failed after all, as far as it can. The ref's lock must still be
    // held.
    void take_back() const;
};

class Reflog {
public:
    // `repository` must outlive this.
    Reflog(const Repository& repository, std::string message);

    // Whether git would log a change of this ref. Call it before taking locks: it may have to run git.
    bool prepare(std::string_view name);
    // Call this only if `prepare` returned true for the ref, and while its lock is held. If it throws, it has
    // added nothing.
    [[nodiscard]] ReflogEntry append(std::string_view name, const RefValue& from, const RefValue& to) const;

    [[nodiscard]] std::string path_of(std::string_view name) const;

private:
    const Repository& repository_;
    Permissions permissions_;
    std::string message_;
    std::string identity_;
    bool log_everything_ = false;
    bool log_branches_ = false;
};

// Removes a directory tree that holds no file, as is left where refs were deleted. True if it is gone.
bool remove_empty_tree(const std::string& path);

} // namespace maka::git
