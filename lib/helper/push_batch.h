// One `push` batch of the helper protocol. It resolves git's sources, refuses what `git send-pack` would
// refuse on the client's side, hands the rest to `receive`, and words the results for git.
#pragma once

#include "admission/gate.h"
#include "helper/push_sources.h"
#include "receive/backend.h"

namespace maka::helper {

class PushBatch {
public:
    PushBatch(const git::Repository& local, std::vector<PushRequest> requests, receive::PushOptions options)
        : local_(local), requests_(std::move(requests)), options_(std::move(options)) {}

    // `remote` must have listed its refs for the push. If this throws, call `fail` before `write_status`.
    void carry_out(const PushSources& sources, const std::string& remote_name, const admission::Gate& gate,
                   receive::Backend& remote);
    // Git prints nothing about a ref that gets no answer, so the fault becomes the result of each that has
    // none.
    void fail(std::string_view fault);
    [[nodiscard]] bool has_fault() const { return fault_ || (staged_ && staged_->has_fault()); }

    // Gives `write` the status line of each request, with its newline.
    void write_status(const std::function<void(const std::string&)>& write) const;

private:
    void refuse_unforced();

    git::OpenRepository local_;
    std::vector<PushRequest> requests_;
    receive::PushOptions options_;
    std::optional<receive::StagedPush> staged_;
    // The name of what `carry_out` has thrown.
    std::optional<std::string> fault_;
};

} // namespace maka::helper
