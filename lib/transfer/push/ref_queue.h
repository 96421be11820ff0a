// Keeps `git receive-pack` from overwriting a rival's push.
//
// It knows its copy of `packed-refs` by inode, size and second. If `git pack-refs` runs twice in that second,
// it can miss that a ref has left the value which it expects. So while it runs, no other push may move that
// ref from that value. Each push shows what it means to move as OS locks on the `refs` directory, which make
// no file and end with their holder.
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
    // For a remote that keeps its refs in files. Waits for rivals. An update that loses to one meanwhile, or
    // whose turn has not come within `maka.turnTimeout`, is settled in `push` as failed.
    RefQueueTurn(const git::Repository& remote, RefWriter writer, std::span<const receive::Update> updates,
                 receive::StagedPush& push, const admission::Backoff& backoff);

    // Those that may be written for as long as this object lives.
    [[nodiscard]] const std::vector<receive::Update>& updates() const { return updates_; }
    // A process that has this open keeps the turn, even if this one is killed.
    [[nodiscard]] const platform::File& file() const { return lock_.value().file(); }

private:
    std::vector<receive::Update> updates_;
    std::optional<platform::PathLock> lock_;
};

} // namespace maka::transfer
