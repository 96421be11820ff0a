#include "receive/staged_push.h"

#include "git/refs/ref_name.h"
#include "platform/base/text.h"
#include "receive/backend.h"

#include <algorithm>
#include <iterator>
#include <unordered_set>

namespace maka::receive {
namespace {

void expect_well_formed(const std::vector<RefCommand>& commands, git::HashAlgorithm hash) {
    std::unordered_set<std::string_view> names(commands.size());
    for (const RefCommand& command : commands) {
        if (!names.insert(command.name).second) {
            throw Error(Fault::bad_request, concat(quote(command.name), " is pushed twice in one batch"));
        }
        if ((command.from && command.from->hash() != hash) || (command.to && command.to->hash() != hash)) {
            throw Error(Fault::hash_mismatch, concat("the ids for ", quote(command.name), " are not ",
                                                     name_of(hash), " ids, as those of the repository are"));
        }
    }
}

} // namespace

StagedPush::StagedPush(Push push, Backend& backend, log::MessageSink& messages)
    : principal_(std::move(push.principal)), options_(std::move(push.options)), messages_(&messages) {
    expect_well_formed(push.commands, backend.hash());
    if (const auto* pack = std::get_if<ObjectsInPack>(&push.objects)) {
        const bool has_pack = std::ranges::any_of(
            push.commands, [](const RefCommand& command) { return command.to.has_value(); });
        quarantine_ =
            std::make_unique<Quarantine>(backend.hash(), has_pack ? backend.lend_objects() : nullptr);
        if (has_pack) {
            quarantine_->add_pack(pack->input);
        }
        objects_ = &quarantine_->objects();
    } else {
        objects_ = &std::get<ObjectsInRepository>(push.objects).repository;
    }
    updates_.reserve(push.commands.size());
    for (RefCommand& command : push.commands) {
        stage(std::move(command), backend.refs());
    }
}

void StagedPush::stage(RefCommand command, const git::RefSnapshot& listed) {
    if (!git::is_valid_full_ref_name(command.name)) {
        return settle(command.name, RefResult::of(Outcome::funny_name));
    }
    if (command.to && command.to == command.from) {
        return settle(command.name,
                      RefResult::of(listed.find(command.name) == command.to ? Outcome::ok : Outcome::moved));
    }
    Update update = classify(std::move(command), *objects_);
    // A quarantine sees all that the listed refs reach, so this old id is not the ref's. Nobody can tell
    // whether the update is forced, even if an earlier push of the batch is about to bring that id.
    if (quarantine_ && update.relation == git::Relation::old_is_unknown) {
        return settle(update.name, RefResult::of(Outcome::moved));
    }
    updates_.push_back(std::move(update));
}

bool StagedPush::is_pending(const std::string& ref) const {
    return (!is_atomic() || !has_failure_) && !results_.contains(ref);
}

std::vector<Update> StagedPush::pending() const {
    std::vector<Update> pending;
    pending.reserve(updates_.size());
    std::ranges::copy_if(updates_, std::back_inserter(pending),
                         [&](const Update& update) { return is_pending(update.name); });
    return pending;
}

bool StagedPush::has_pending() const {
    return std::ranges::any_of(updates_, [&](const Update& update) { return is_pending(update.name); });
}

admission::Operation StagedPush::operation() const {
    admission::Operation operation{
        .purpose = admission::Purpose::push, .atomic = is_atomic(), .grants = principal_.grants};
    for (Update& update : pending()) {
        operation.refs.push_back({std::move(update.name), update.action});
    }
    return operation;
}

void StagedPush::explain(const admission::Refusal& refusal) {
    constexpr std::size_t most_explained = 10;
    if (++refusals_ <= most_explained) {
        messages_->failure(name_of(refusal.reason), refusal.message, refusal.hint);
    } else if (refusals_ == most_explained + 1) {
        messages_->hint("more refs were refused; git's list gives the reason for each");
    }
}

void StagedPush::settle(const std::string& ref, RefResult result) {
    const auto [entry, is_first] = results_.emplace(ref, std::move(result));
    has_failure_ = has_failure_ || !entry->second.is_ok();
    if (is_first && entry->second.refusal) {
        explain(*entry->second.refusal);
    }
}

void StagedPush::settle_the_rest(const RefResult& result) {
    for (const Update& update : updates_) {
        settle(update.name, result);
    }
}

void StagedPush::settle_pending(const RefResult& result) {
    if (has_pending()) {
        settle_the_rest(result);
    }
}

void StagedPush::settle_refused(const admission::Findings& findings) {
    for (const auto& [ref, refusal] : findings.refused_refs) {
        settle(ref, RefResult::refused_by(refusal));
    }
    // A refusal of the whole push is explained once, and not for each ref.
    if (const std::optional<admission::Refusal>& refusal = findings.refusal) {
        messages_->failure(name_of(refusal->reason), refusal->message, refusal->hint);
        settle_pending({Outcome::refused, std::string(name_of(refusal->reason))});
    }
}

void StagedPush::run_step(const std::function<void()>& step) {
    try {
        step();
    } catch (const Error& error) {
        has_fault_ = true;
        messages_->report(error);
        settle_the_rest(RefResult::failed_with(name_of(error.fault())));
    }
}

RefResult StagedPush::result_of(const std::string& ref) const {
    const auto found = results_.find(ref);
    return found != results_.end()
               ? found->second
               : RefResult{Outcome::abandoned, is_atomic() ? "atomic push failed" : "push failed"};
}

} // namespace maka::receive
