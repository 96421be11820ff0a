// What became of one ref of a push.
#pragma once

#include "admission/reason.h"
#include "platform/base/error.h"

#include <optional>
#include <string>
#include <vector>

namespace maka::receive {

enum class Outcome {
    ok,
    moved, // The ref no longer has the id that the pusher was shown.
    funny_name,
    name_conflict,
    not_a_commit,
    shallow_update,
    non_fast_forward,
    deletion_prohibited,
    deletion_of_head,
    bad_objects, // The pack fails the checks that `receive.fsckObjects` asks for.
    refused,     // By a grant or a lock.
    declined,    // By git's own programs, a hook or the front end, in their own words.
    failed,      // By a fault. Only `outcome-unknown` leaves open whether the ref has changed.
    abandoned,   // Nothing was wrong with this ref, but the push did not come to it.
};

struct RefResult {
    Outcome outcome;
    // For the ref's status line: the words of `git receive-pack`, or the name of a refusal or a fault.
    std::string message = {};
    // With `refused`.
    std::optional<admission::Refusal> refusal = std::nullopt;
    // What a `proc-receive` hook did instead, as status lines of `git send-pack --helper-status`.
    std::vector<std::string> reports = {};

    // For the outcomes up to `bad_objects`, whose words are fixed.
    static RefResult of(Outcome outcome);
    static RefResult refused_by(admission::Refusal refusal);
    static RefResult failed_with(std::string_view fault);

    [[nodiscard]] bool is_ok() const { return outcome == Outcome::ok; }
};

} // namespace maka::receive
