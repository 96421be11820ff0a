#include "helper/push_batch.h"

#include "git/base/quoting.h"
#include "helper/unreadable_refs.h"
#include "platform/base/text.h"
#include "receive/receive.h"

#include <set>

namespace maka::helper {
namespace {

using receive::Outcome;
using receive::RefResult;

// Git knows the words in this file, and adds its own advice to them.
constexpr const char* stale_lease = "stale info";

// The result of a request that need not reach the remote.
std::optional<RefResult> verdict_on(const PushRequest& request, const receive::RefCommand& command) {
    if (command.to && command.to == command.from) {
        return RefResult{Outcome::ok, "up to date"};
    }
    if (request.lease && *request.lease != command.from && !request.force) {
        return RefResult{Outcome::declined, stale_lease};
    }
    return std::nullopt;
}

// Why git would want `--force` for an update that is forced, if it would.
std::optional<std::string> why_force_is_needed(const receive::Update& update, const git::Repository& local) {
    if (!update.relation) {
        return "already exists";
    }
    if (update.relation != git::Relation::diverged) {
        return update.relation == git::Relation::old_is_unknown ? "fetch first" : "needs force";
    }
    // Git asks for no force where grafts or replace refs make a fast-forward. The update rewinds the remote
    // all the same, so to grants and to the remote's rules it is still forced.
    if (relate_as_replaced(local, update.from.value(), update.to.value()) == git::Relation::fast_forward) {
        return std::nullopt;
    }
    return "non-fast forward";
}

std::string status_text(const std::string& message) {
    return message.starts_with('"') || printable(message) != message ? git::c_quote(message) : message;
}

} // namespace

void PushBatch::carry_out(const PushSources& sources, const std::string& remote_name,
                          const admission::Gate& gate, receive::Backend& remote) {
    log::MessageSink& messages = log::standard_error();
    const auto faults = faults_of(requests_, remote.refs(), local_.repository, remote_name);
    std::vector<PushRequest> sound = requests_;
    std::erase_if(sound, [&](const PushRequest& request) { return faults.contains(request.ref); });
    const std::vector<git::RefValue> values = sources.resolve(sound);

    receive::Push push{{}, {}, options_, receive::ObjectsInRepository{local_}};
    std::vector<std::pair<std::string, RefResult>> verdicts;
    for (std::size_t index = 0; index < sound.size(); ++index) {
        const PushRequest& request = sound[index];
        receive::RefCommand command{request.ref, remote.refs().find(request.ref), values[index]};
        if (std::optional<RefResult> verdict = verdict_on(request, command)) {
            verdicts.emplace_back(request.ref, std::move(*verdict));
        } else {
            push.commands.push_back(std::move(command));
        }
    }
    receive::StagedPush& staged = staged_.emplace(std::move(push), remote, messages);
    refuse_unforced();
    for (auto& [ref, verdict] : verdicts) {
        staged.settle(ref, std::move(verdict));
    }
    std::set<std::string_view> reported;
    for (const auto& [ref, fault] : faults) {
        if (reported.insert(fault.what()).second) {
            messages.report(fault);
        }
        staged.settle(ref, RefResult::failed_with(name_of(fault.fault())));
    }
    decide(gate, remote, {&staged, 1});
}

void PushBatch::refuse_unforced() {
    receive::StagedPush& staged = staged_.value();
    // The updates are in the order of the requests.
    auto request = requests_.begin();
    for (const receive::Update& update : staged.updates()) {
        request = std::ranges::find(request, requests_.end(), update.name, &PushRequest::ref);
        if (update.action != admission::Action::force || request->force || request->lease) {
            continue;
        }
        if (std::optional<std::string> words = why_force_is_needed(update, local_.repository)) {
            staged.settle(update.name, {Outcome::declined, std::move(*words)});
        }
    }
}

void PushBatch::fail(std::string_view fault) {
    fault_ = fault;
    if (staged_) {
        for (const PushRequest& request : requests_) {
            staged_->settle(request.ref, RefResult::failed_with(fault));
        }
    }
}

void PushBatch::write_status(const std::function<void(const std::string&)>& write) const {
    for (const PushRequest& request : requests_) {
        RefResult result = staged_ ? staged_->result_of(request.ref) : RefResult::failed_with(fault_.value());
        if (result.outcome == Outcome::moved && request.lease) {
            result.message = stale_lease;
        }
        write(concat(result.is_ok() ? "ok " : "error ", request.ref, result.message.empty() ? "" : " ",
                     status_text(result.message), "\n"));
        for (const std::string& report : result.reports) {
            write(report + "\n");
        }
    }
}

} // namespace maka::helper
