#include "store/remote/key_limits.h"

#include "admission/operation_layer.h"
#include "git/repo/config_files.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "store/model/names.h"
#include "store/model/repository_rules.h"
#include "store/objects/integrity.h"
#include "store/objects/tips.h"

#include <algorithm>

namespace maka::store {
namespace {

using admission::Action;

[[noreturn]] void refuse(std::string_view what) {
    throw Error(Fault::not_granted, concat("this key may not ", what),
                "ask whoever set its forced command on that host");
}

// Whether `next` differs from `state` only as a push makes it.
bool is_push_after(const State& state, const State& next) {
    // Only `catalog move` opens a gap. Without a bound, one request could use up every epoch.
    constexpr std::uint64_t most_epochs_skipped = 1000;
    State pushed = state;
    pushed.generation = state.generation + 1;
    pushed.previous_transaction = state.transaction;
    pushed.transaction = next.transaction;
    pushed.checksum = next.checksum;
    pushed.token = next.token;
    return pushed == next && next.token > state.token &&
           next.token.epoch - state.token.epoch <= most_epochs_skipped && state.moved_to.empty() &&
           !state.is_gone;
}

} // namespace

std::string host_path(const std::string& path) {
    std::string expanded(platform::without_trailing_slashes(git::expand_path(path).value_or("")));
    if (!platform::is_absolute(expanded) || expanded.find('\0') != std::string::npos ||
        std::ranges::count(split(expanded, '/'), "..") > 0) {
        throw Error(Fault::bad_request, concat(quote(path), " is not a plain, absolute path"));
    }
    return expanded;
}

KeyLimits::KeyLimits(admission::Policy host, const std::vector<std::string>& roots,
                     std::optional<std::string> allow)
    : roots_(std::move(host.roots)), grants_(std::move(host.grants)), allow_(std::move(allow)) {
    for (const std::string& root : roots) {
        roots_.add("--root", root);
    }
    if (allow_) {
        grants_.add({*allow_, "the key's --allow"});
    }
}

std::optional<std::string> KeyLimits::shown_grants() const {
    return is_restricted() ? std::optional(allow_.value_or("read,write,force,delete")) : std::nullopt;
}

void KeyLimits::expect_covered(const std::string& path) const {
    if (roots_.are_set() && roots_.excluder(platform::resolved_path(path)) != nullptr) {
        refuse(concat("use ", quote(path), ": path-outside-roots"));
    }
}

void KeyLimits::expect(Need need, std::string_view call) const {
    const auto allows = [&](Action action) { return grants_.denier(action, "") == nullptr; };
    const bool may_write = allows(Action::write) || allows(Action::force) || allows(Action::remove);
    const bool may = need == Need::no_limits ? !is_restricted()
                                             : (need != Need::read && may_write) ||
                                                   (need != Need::some_write && allows(Action::read));
    if (!may) {
        refuse(concat("make the call ", quote(call),
                      need == Need::no_limits ? ", which needs a key without --allow" : ""));
    }
}

void KeyLimits::expect_readable(LocalNode& node, const std::string& name) const {
    const std::optional<State> state =
        is_restricted() ? node.inspect(name, Detail::states).applied : std::nullopt;
    if (state && grants_of(*state).denier(Action::read, "") != nullptr) {
        refuse(concat("read ", quote(name), ", whose maka.accept does not allow that"));
    }
}

void KeyLimits::expect_commit_allowed(const std::string& key, const catalog::Value& before,
                                      const catalog::Value& after) const {
    if (!is_restricted()) {
        return;
    }
    if (key.starts_with(record_prefix) && before && after) {
        const catalog::Record old_record = catalog::decode_record(*before);
        const catalog::Record record = catalog::decode_record(*after);
        if (record.damaged == old_record.damaged && is_push_after(old_record.state, record.state)) {
            return;
        }
    }
    refuse(concat("change ", quote(key), " other than by a push"));
}

std::optional<Reply> KeyLimits::objection_to(LocalNode& node, const std::string& name,
                                             const Proposal& proposal) const {
    if (!is_restricted()) {
        return std::nullopt;
    }
    // `prepare` then checks, under the lock, that it is on this very state and that each old value holds.
    const State& next = proposal.next;
    const ReplicaView view = node.inspect(name, Detail::refs);
    const bool follows_intent = view.intent && view.intent->transaction == next.previous_transaction;
    const std::optional<State>& before = follows_intent ? view.intent : view.applied;
    const std::optional<RefTable>& refs = follows_intent ? view.intended_refs : view.refs;
    if (!before || !refs || before->transaction != next.previous_transaction) {
        return Reply{Reply::Kind::wrong_state, "it is behind"};
    }
    if (!is_push_after(*before, next) || (view.intent && view.intent->transaction == next.transaction) ||
        next.transaction == before->transaction) {
        return next.token <= before->token
                   ? Reply{Reply::Kind::fenced, "it has seen a later lease"}
                   : Reply{Reply::Kind::not_granted, "this key may change nothing but refs"};
    }

    git::OpenRepository replica(node.files(name).open());
    if (!is_complete(replica.repository, new_tips(proposal.changes), *refs)) {
        return Reply{Reply::Kind::incomplete, "it lacks objects that the new refs reach"};
    }
    receive::Candidate push{{}, git::Atomicity::all_or_none};
    const auto id_of = [](const std::optional<Target>& target) {
        return target ? git::RefValue(target->id) : std::nullopt;
    };
    for (const Change& change : proposal.changes) {
        push.updates.push_back(
            receive::classify({change.name, id_of(change.from), id_of(change.to)}, replica));
    }
    describe_new_tips(replica, push.updates);
    for (std::size_t index = 0; index < push.updates.size(); ++index) {
        if (const Change& change = proposal.changes[index];
            change.to && change.to->peeled != push.updates[index].peeled) {
            return Reply{Reply::Kind::not_granted, concat(quote(change.name), " is peeled wrongly")};
        }
    }
    receive::Rules rules = rules_of(name, *before);
    rules.grants.add(grants_);
    const receive::Judgement judgement = judge(rules, refs->snapshot(), {&push, 1}).front();
    if (judgement.rejected.empty()) {
        return std::nullopt;
    }
    const auto& [ref, result] = *judgement.rejected.begin();
    if (result.outcome == receive::Outcome::moved) {
        return Reply{Reply::Kind::wrong_state, concat(quote(ref), " has moved")};
    }
    return Reply{Reply::Kind::not_granted,
                 result.refusal ? result.refusal->message : concat(quote(ref), ": ", result.message)};
}

} // namespace maka::store
