// Keeps `git receive-pack` from overwriting a rival's push.
//
// `receive-pack` recognizes its cached copy of `packed-refs` by inode, size and second. If `git pack-refs`
// runs twice in that second, it can miss that a ref has left the value which it expects. So while it runs, no
// other push may move that ref from that value. Each push shows what it means to move as OS locks on the
// `refs` directory, which make no file and end with their holder.
//
// Pushes that Maka writes itself do not wait for each other. Nor does a push that builds on the result of one
// whose `post-receive` hook is still running.
#pragma once

#include "admission/backoff.h"
#include "platform/fs/path_lock.h"
#include "receive/staged_push.h"

#include <span>

namespace maka::transfer {

// Who compares and writes the refs.
enum class RefWriter { maka, git };

class RefQueueTurn {
public:
    // Waits for rival pushes to a remote that keeps its refs in files. An update that loses to a rival
    // meanwhile, or whose turn has not come within `maka.turnTimeout`, is settled in `push` as failed.
    RefQueueTurn(const git::Repository& remote, RefWriter writer, std::span<const receive::Update> updates,
                 receive::StagedPush& push, const admission::Backoff& backoff);

    // The updates that may be written for as long as this object lives.
    [[nodiscard]] const std::vector<receive::Update>& updates() const { return updates_; }
    // A child that has this file open keeps the turn, even if this process is killed.
    [[nodiscard]] const platform::File& file() const { return lock_.value().file(); }

private:
    std::vector<receive::Update> updates_;
    std::optional<platform::PathLock> lock_;
};

} // namespace maka::transfer
