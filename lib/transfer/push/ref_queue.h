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
#include "transfer/push/push_plan.h"

#include <span>

namespace maka::transfer {

// Who compares and writes the refs.
enum class RefWriter { maka, git };

// `config` is the pusher's.
platform::Duration longest_wait_for_turn(const git::Config& config, const admission::Backoff& backoff);

class RefQueueTurn {
public:
    // For a remote that keeps its refs in files. Waits for rivals. An update that loses to one meanwhile, or
    // whose turn has not come after `longest_wait`, is settled in `plan` as failed.
    RefQueueTurn(const git::Repository& remote, RefWriter writer, std::span<const RefUpdate> updates,
                 PushPlan& plan, platform::Duration longest_wait);

    // Those that may be written for as long as this object lives.
    [[nodiscard]] const std::vector<RefUpdate>& updates() const { return updates_; }
    // A process that has this open keeps the turn, even if this one is killed.
    [[nodiscard]] const platform::File& file() const { return lock_.value().file(); }

private:
    std::vector<RefUpdate> updates_;
    std::optional<platform::PathLock> lock_;
};

} // namespace maka::transfer
