// A push between its request and its results: its objects can be read, and each ref is pending or settled.
#pragma once

#include "admission/findings.h"
#include "admission/operation.h"
#include "platform/base/message_sink.h"
#include "receive/judge.h"
#include "receive/quarantine.h"

#include <functional>

namespace maka::receive {

class Backend;

class StagedPush {
public:
    // Takes a pack into a quarantine, and works out what each command does. It changes nothing in the back
    // end, which must have listed its refs for a push. `messages` must outlive this.
    // Throws `bad_request` if a ref comes twice, and `hash_mismatch`, `damaged_object` or `missing_object`.
    StagedPush(Push push, Backend& backend, log::MessageSink& messages);

    [[nodiscard]] const Principal& principal() const { return principal_; }
    [[nodiscard]] const PushOptions& options() const { return options_; }
    [[nodiscard]] bool is_atomic() const { return options_.atomicity == git::Atomicity::all_or_none; }
    // The pusher's repository, or the quarantine.
    [[nodiscard]] git::OpenRepository& objects() const { return *objects_; }
    [[nodiscard]] log::MessageSink& messages() const { return *messages_; }
    // Null unless the pusher wants to see progress.
    [[nodiscard]] log::MessageSink* progress_sink() const { return options_.progress ? messages_ : nullptr; }

    // In the order of the commands, less those that staging has settled.
    [[nodiscard]] const std::vector<Update>& updates() const { return updates_; }
    // The updates that have no result yet. An atomic push has none once any ref has failed.
    [[nodiscard]] std::vector<Update> pending() const;
    [[nodiscard]] bool has_pending() const;
    // `ref` is that of one of the updates.
    [[nodiscard]] bool is_pending(const std::string& ref) const;
    // The pending updates, for admission and for `judge`.
    [[nodiscard]] admission::Operation operation() const;
    [[nodiscard]] Candidate candidate() const { return {pending(), options_.atomicity, options_.dry_run}; }

    // The first result for a ref stands. A refusal is also explained to the sink. A front end may settle a
    // ref that it has left out of the commands: that fails an atomic push like any other.
    void settle(const std::string& ref, RefResult result);
    void settle_pending(const RefResult& result);
    // Settles the refs that admission has refused.
    void settle_refused(const admission::Findings& findings);

    // Runs work that concerns this push alone. If it throws an `Error`, the pusher is told and that becomes
    // the result of each ref that has none, so the rest of a batch can go on.
    void run_step(const std::function<void()>& step);
    [[nodiscard]] bool has_fault() const { return has_fault_; }

    // A ref that is still pending counts as abandoned.
    [[nodiscard]] RefResult result_of(const std::string& ref) const;

private:
    void stage(RefCommand command, const git::RefSnapshot& listed);
    // Also reaches the refs that a failed atomic push has left without a result.
    void settle_the_rest(const RefResult& result);
    void explain(const admission::Refusal& refusal);

    Principal principal_;
    PushOptions options_;
    log::MessageSink* messages_;
    std::unique_ptr<Quarantine> quarantine_;
    git::OpenRepository* objects_ = nullptr;
    std::vector<Update> updates_;
    std::map<std::string, RefResult> results_;
    bool has_failure_ = false;
    bool has_fault_ = false;
    std::size_t refusals_ = 0;
};

} // namespace maka::receive
