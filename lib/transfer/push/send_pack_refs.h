// Gives many refs to `git send-pack` at a cost that grows only with their number.
//
// Git compares each refspec and each lease that it is given with every ref of the remote. So the new and the
// expected values become the private refs of a scratch worktree of the local repository, in the system's
// temporary directory; one pattern sends the former, and the latter serve as remote-tracking refs for a
// lease.
#pragma once

#include "git/refs/ref_snapshot.h"
#include "platform/fs/temporary_directory.h"
#include "platform/process/process.h"
#include "receive/update.h"

#include <memory>
#include <span>

namespace maka::transfer {

// Git takes a destination for any ref that it could be short for, so `refs/heads/a` also matches a stray
// `refs/heads/refs/heads/a`. This gives a spelling that matches only the ref; nothing if there is none.
std::optional<std::string> exact_destination(const receive::Update& update, const git::RefSnapshot& listed);

class SendPackRefs {
public:
    // Makes the scratch worktree. It returns null for a few refs that can each be named exactly, and wherever
    // `send-pack` might act differently in such a worktree.
    static std::unique_ptr<SendPackRefs> make(const git::Repository& remote, const git::RefSnapshot& listed,
                                              const git::Repository& local,
                                              std::span<const receive::Update> updates,
                                              const receive::PushOptions& options);

    // Sets the refspecs and the lease. This must outlive the command's run.
    void apply_to(platform::Command& send_pack) const;

private:
    void add_ref(std::string_view group, const std::string& name, const git::ObjectId& value) const;

    platform::TemporaryDirectory git_dir_;
    std::string url_;
    std::string refspecs_ = "refs/worktree/to/*:refs/*\n";
};

} // namespace maka::transfer
