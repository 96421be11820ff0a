#include "transfer/push/push_plan.h"

#include "git/objects/revisions.h"
#include "platform/base/log.h"

#include <algorithm>
#include <iterator>
#include <variant>

namespace maka::transfer {
namespace {

using admission::Action;

constexpr std::string_view non_fast_forward = "non-fast forward";

// Git's words for why the update needs force; empty if it does not.
std::string_view objection_to(git::OpenRepository& local, const git::RefChange& change) {
    if (!change.from || !change.to) {
        return {};
    }
    if (change.name.starts_with("refs/tags/")) {
        return "already exists";
    }
    switch (git::relate(local, *change.from, *change.to)) {
    case git::Relation::fast_forward:
        return {};
    case git::Relation::old_is_unknown:
        return "fetch first";
    case git::Relation::not_commits:
        return "needs force";
    case git::Relation::diverged:
        break;
    }
    return non_fast_forward;
}

// Git asks for no force where grafts or replace refs make a fast-forward. The update rewinds the remote all
// the same, so to grants and to the remote's rules it is still forced.
bool git_sees_fast_forward(const git::Repository& local, const git::RefChange& change,
                           std::string_view objection) {
    return objection == non_fast_forward && change.from && change.to &&
           git::relate_as_replaced(local, *change.from, *change.to) == git::Relation::fast_forward;
}

std::variant<RefUpdate, RefResult> judge(git::OpenRepository& local, const PushRequest& request,
                                         git::RefChange change) {
    if (!request.ref.starts_with("refs/")) {
        return RefResult{false, "funny refname"};
    }
    if (change.to && change.to == change.from) {
        return RefResult{true, "up to date"};
    }
    if (request.lease && *request.lease != change.from && !request.force) {
        return RefResult{false, "stale info"};
    }
    const std::string_view objection = objection_to(local, change);
    if (!objection.empty() && !request.force && !request.lease &&
        !git_sees_fast_forward(local.repository, change, objection)) {
        return RefResult{false, std::string(objection)};
    }
    const Action action = !change.to ? Action::remove : objection.empty() ? Action::write : Action::force;
    return RefUpdate{std::move(change), action, request.lease.has_value()};
}

} // namespace

PushPlan::PushPlan(git::OpenRepository& local, const PushSources& sources, const git::RefSnapshot& listed,
                   const std::vector<PushRequest>& requests, bool atomic)
    : atomic_(atomic) {
    const std::vector<git::RefValue> values = sources.resolve(requests);
    for (std::size_t index = 0; index < requests.size(); ++index) {
        const PushRequest& request = requests[index];
        auto verdict = judge(local, request, {request.ref, listed.find(request.ref), values[index]});
        if (auto* update = std::get_if<RefUpdate>(&verdict)) {
            updates_.push_back(std::move(*update));
        } else {
            settle(request.ref, std::get<RefResult>(verdict));
        }
    }
}

std::vector<RefUpdate> PushPlan::pending() const {
    std::vector<RefUpdate> pending;
    if (!atomic_ || !has_failure_) {
        std::ranges::copy_if(updates_, std::back_inserter(pending),
                             [&](const RefUpdate& update) { return !results_.contains(update.name); });
    }
    return pending;
}

admission::Operation PushPlan::operation() const {
    admission::Operation operation{.purpose = admission::Purpose::push, .atomic = atomic_};
    for (RefUpdate& update : pending()) {
        operation.refs.push_back({std::move(update.name), update.action});
    }
    return operation;
}

void PushPlan::settle(const std::string& ref, RefResult result) {
    const auto [entry, is_first] = results_.emplace(ref, std::move(result));
    has_failure_ = has_failure_ || !entry->second.is_ok;
}

void PushPlan::refuse(const std::string& ref, const admission::Refusal& refusal) {
    constexpr std::size_t most_explained = 10;
    if (++refusals_ <= most_explained) {
        report(refusal);
    } else if (refusals_ == most_explained + 1) {
        log::hint("more refs were refused; git's list gives the reason for each");
    }
    settle(ref, {false, std::string(name_of(refusal.reason))});
}

void PushPlan::refuse(const admission::Findings& findings) {
    for (const auto& [ref, refusal] : findings.refused_refs) {
        refuse(ref, refusal);
    }
    if (findings.refusal) {
        report(*findings.refusal);
        for (const RefUpdate& update : pending()) {
            settle(update.name, {false, std::string(name_of(findings.refusal->reason))});
        }
    }
}

RefResult PushPlan::result_of(const std::string& ref) const {
    const auto found = results_.find(ref);
    return found != results_.end() ? found->second
                                   : RefResult{false, atomic_ ? "atomic push failed" : "push failed"};
}

} // namespace maka::transfer
