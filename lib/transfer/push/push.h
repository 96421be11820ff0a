// Carries out a push to a plain repository.
#pragma once

#include "admission/backoff.h"
#include "admission/ticket.h"
#include "transfer/fetch/listing.h"
#include "transfer/push/push_plan.h"

#include <string>
#include <vector>

namespace maka::transfer {

enum class Signing { no, if_asked, yes };

struct PushOptions {
    bool progress = false;
    bool dry_run = false;
    Signing signing = Signing::no;
    std::string custom_service = {};
    std::vector<std::string> push_options = {};
};

// Throws `internal` for an update that was not admitted.
void expect_covered(const admission::Ticket& ticket, const std::vector<RefUpdate>& updates);

// Settles what is pending in `plan`, all of which the ticket must cover. A ref is settled as ok only once it
// and its objects are durable. If this throws, no ref may be reported as pushed.
void push(admission::Ticket ticket, const Listing& listing, git::OpenRepository& local, PushPlan& plan,
          const PushOptions& options, admission::Backoff backoff);

} // namespace maka::transfer
