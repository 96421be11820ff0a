// Fetches into one clone take turns, because git fails a fetch whose refs another one has just moved.
//
// The turn is an OS lock on the clone's common directory: it makes no file and ends with the process. A fetch
// goes on without it after a bounded wait, and at once if it runs inside the fetch whose turn it is.
#pragma once

#include "git/repo/repository.h"
#include "platform/fs/path_lock.h"

#include <optional>

namespace maka::helper {

class CloneLock {
public:
    explicit CloneLock(const git::Repository& local);

    // False if git may only be listing refs, as for `git remote show`.
    [[nodiscard]] bool is_for_fetch() const { return is_for_fetch_; }
    // Whether other fetches into this clone are likely.
    [[nodiscard]] bool is_contested() const { return is_contested_; }

private:
    std::optional<platform::PathLock> lock_;
    bool is_contested_;
    bool is_for_fetch_ = false;
};

} // namespace maka::helper
