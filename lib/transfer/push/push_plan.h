// A push between its request and its result: which refs are settled, and what the others would do.
#pragma once

#include "admission/findings.h"
#include "admission/operation.h"
#include "git/objects/open_repository.h"
#include "git/ref_update/ref_transaction.h"
#include "git/refs/ref_snapshot.h"
#include "transfer/push/push_sources.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace maka::transfer {

struct RefUpdate : git::RefChange {
    admission::Action action;
    bool has_lease = false;

    // Git's words for finding that the ref no longer has the listed value.
    [[nodiscard]] std::string_view lost_race() const { return has_lease ? "stale info" : "fetch first"; }
};

struct RefResult {
    bool is_ok = false;
    // For git's status line. Git knows some texts, such as "fetch first", and adds its advice.
    std::string message = {};
    // What a `proc-receive` hook did instead, as lines of the remote-helper protocol.
    std::vector<std::string> reports = {};
};

class PushPlan {
public:
    // Resolves each source, and rejects what is not a fast-forward of the listed value and is not forced.
    // No ref may come twice.
    PushPlan(git::OpenRepository& local, const PushSources& sources, const git::RefSnapshot& listed,
             const std::vector<PushRequest>& requests, bool atomic);

    [[nodiscard]] bool is_atomic() const { return atomic_; }
    // Those that have no result yet.
    [[nodiscard]] std::vector<RefUpdate> pending() const;
    [[nodiscard]] admission::Operation operation() const;

    // The first result for a ref stands.
    void settle(const std::string& ref, RefResult result);
    // These also tell the user why, on standard error.
    void refuse(const std::string& ref, const admission::Refusal& refusal);
    void refuse(const admission::Findings& findings);

    // A ref that is still pending, or that an atomic push has given up, counts as failed.
    [[nodiscard]] RefResult result_of(const std::string& ref) const;

private:
    bool atomic_;
    bool has_failure_ = false;
    std::size_t refusals_ = 0;
    std::vector<RefUpdate> updates_;
    std::map<std::string, RefResult> results_;
};

} // namespace maka::transfer
