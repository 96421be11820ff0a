#include "admission/gate.h"

#include "admission/operation_layer.h"
#include "admission/path_layer.h"
#include "admission/repository_layer.h"
#include "admission/store_probe.h"
#include "platform/base/log.h"
#include "platform/base/text.h"

#include <algorithm>
#include <array>

namespace maka::admission {
namespace {

std::string_view name_of(Purpose purpose) {
    constexpr std::array names = {"read", "list-for-push", "push"};
    return names.at(static_cast<std::size_t>(purpose));
}

void log_findings(const Findings& findings) {
    for (const Layer layer : {Layer::path, Layer::repository, Layer::operation}) {
        const auto in_layer = [&](const Check& check) { return check.layer == layer; };
        const auto failed = [&](const Check& check) { return in_layer(check) && !check.passed; };
        if (std::ranges::any_of(findings.checks, in_layer)) {
            const bool refused = std::ranges::any_of(findings.checks, failed);
            log::debug("layer", {{"layer", name_of(layer)}, {"result", refused ? "refused" : "passed"}});
        }
    }
    if (const Refusal* refusal = findings.main_refusal()) {
        log::debug("verdict", {{"result", "refused"}, {"reason", name_of(refusal->reason)}});
    } else {
        log::debug("verdict", {{"result", "admitted"}});
    }
}

// Of several locks, this picks the one that git waits longest for.
const Refusal* lock_worth_waiting_for(const Operation& operation, const Findings& findings) {
    const Refusal* lock = nullptr;
    for (const auto& [ref, refusal] : findings.refused_refs) {
        if (refusal.is_retryable()) {
            lock = lock == nullptr || refusal.reason < lock->reason ? &refusal : lock;
        } else if (operation.atomic) {
            return nullptr;
        }
    }
    return lock;
}

void disregard_lock(const std::string& path, Findings& findings) {
    const auto is_that_lock = [&](const auto& refused) { return refused.second.lock_path == path; };
    // Locks are checked last.
    if (std::erase_if(findings.refused_refs, is_that_lock) > 0) {
        findings.checks.back().passed = true;
    }
}

} // namespace

Verdict Gate::look(const Operation& operation) const {
    return look_past(operation, std::nullopt);
}

Verdict Gate::look_past(const Operation& operation, const std::optional<std::string>& busy_lock) const {
    log::debug("start", {{"operation", name_of(operation.purpose)}, {"url", address_.shown}});
    Verdict verdict;
    Findings& findings = verdict.findings;
    const std::optional<Probe> probe = operation.extent == Extent::store
                                           ? check_store_path(address_, policy_, findings)
                                           : check_path(address_, policy_, findings);
    std::optional<std::variant<git::Repository, StorePlace>> place;
    if (probe && probe->name_in_store) {
        if (check_store(*probe, operation, policy_, findings)) {
            check_store_operation(probe->path, operation, policy_, findings);
            place = StorePlace(probe->path, *probe->name_in_store);
        }
    } else if (auto repository =
                   probe ? check_repository(*probe, address_, policy_, findings) : std::nullopt) {
        check_operation(*repository, operation, policy_, findings);
        place = std::move(*repository);
    }
    if (busy_lock) {
        disregard_lock(*busy_lock, findings);
    }
    log_findings(findings);

    if (place && !findings.refusal) {
        auto content =
            std::make_unique<Ticket::Content>(Ticket::Content{std::move(*place), operation.purpose, {}});
        for (const auto& [ref, action] : operation.refs) {
            if (operation.atomic ? findings.refused_refs.empty() : !findings.refused_refs.contains(ref)) {
                content->refs.emplace(ref, action);
            }
        }
        verdict.ticket = Ticket(std::move(content));
    }
    return verdict;
}

Verdict Gate::admit(const Operation& operation) const {
    Backoff waits = backoff();
    while (true) {
        Verdict verdict = look_past(operation, waits.busy_reftable_lock());
        const Refusal* lock = lock_worth_waiting_for(operation, verdict.findings);
        if (lock == nullptr || !verdict.ticket ||
            !waits.wait(lock->reason, lock->lock_path, verdict.ticket->repository().config)) {
            return verdict;
        }
    }
}

} // namespace maka::admission
