#include "store/commit/transaction.h"

#include "platform/base/log.h"
#include "platform/base/text.h"
#include "store/model/names.h"
#include "store/model/placement.h"

#include <algorithm>
#include <utility>

namespace maka::store {
namespace {

[[noreturn]] void outcome_unknown(const std::string& name, std::string_view cause) {
    throw Error(Fault::outcome_unknown,
                concat("the change to ", quote(name), " may or may not take effect: ", cause),
                "it is safe to do the same again");
}

bool is_majority_of(const State& state, const NodeNames& voters) {
    const auto is_member = [&](const std::string& node) { return state.has_member(node); };
    return static_cast<std::size_t>(std::ranges::count_if(voters, is_member)) >= state.majority();
}

// Records follow one another in a line, except where `recover` has started a new epoch.
bool has_reached(const std::optional<State>& applied, const State& decided) {
    return applied &&
           (applied->transaction == decided.transaction ||
            (applied->identity == decided.identity && applied->token.epoch == decided.token.epoch &&
             applied->generation > decided.generation));
}

Answers<bool> apply_on(Store& store, const std::string& name, const NodeNames& nodes, const State& decided,
                       std::function<bool(const NodeNames&)> suffice) {
    return store.ask(nodes,
                     [name, decided](Node& node, const std::string&) {
                         return has_reached(node.apply(name, decided.transaction), decided);
                     },
                     {[](bool has_applied) { return has_applied; }, std::move(suffice)});
}

void add_failures(Attempt& attempt, const std::map<std::string, Error>& failures) {
    for (const auto& [node, error] : failures) {
        attempt.shortfalls[node] = {Reply::Kind::obstructed, error.what()};
    }
}

} // namespace

LeasedRepository::LeasedRepository(Store& store, std::string name)
    : store_(store), name_(std::move(name)), lease_(store.lease(record_key(name_))),
      record_(store.adopt(lease_->reading())), token_{store.settings().epoch, lease_->counter()} {}

const Record& LeasedRepository::record() const {
    return expect_repository(name_, record_);
}

State LeasedRepository::next_state() const {
    State next = record().state;
    ++next.generation;
    next.previous_transaction = std::exchange(next.transaction, store_.scheduler().unique_name());
    next.token = token_;
    return next;
}

Decision LeasedRepository::decide(const Record& next) {
    try {
        if (!lease_->commit(encode(next))) {
            return Decision::lease_lost;
        }
        record_ = next;
        return Decision::committed;
    } catch (const Error& error) {
        const Decision decision = settle_by_reading(next, error.what());
        if (decision == Decision::lease_lost && error.fault() == Fault::bad_request) {
            throw; // The catalog would refuse it again.
        }
        return decision;
    }
}

Decision LeasedRepository::settle_by_reading(const Record& next, const std::string& cause) {
    std::optional<Record> stored;
    try {
        lease_->release(); // Or the write could still arrive after the read.
        stored = store_.find(name_);
        store_.catalog().confirm_durable(); // Or a power cut could change the answer.
    } catch (const Error&) {
        outcome_unknown(name_, cause);
    }
    const State& state = next.state;
    const bool is_new_state = !record_ || record_->state != state;
    if (stored == next ||
        (stored && is_new_state &&
         (stored->state == state || stored->state.previous_transaction == state.transaction))) {
        record_ = next;
        return Decision::committed;
    }
    const bool another_took_its_place = stored && stored->state.generation == state.generation &&
                                        stored->state.token.epoch == state.token.epoch;
    if (stored != record_ && !another_took_its_place) {
        outcome_unknown(name_, cause);
    }
    return Decision::lease_lost;
}

void LeasedRepository::expect_decided(const Record& next) {
    if (decide(next) == Decision::lease_lost) {
        fail_for_lost_lease();
    }
}

void LeasedRepository::expect_erased() {
    erase_record();
    if (record_) {
        fail_for_lost_lease();
    }
}

void LeasedRepository::fail_for_lost_lease() const {
    throw Error(Fault::lease_lost, concat("the lease on ", quote(name_), " was lost"),
                "run the command again");
}

void LeasedRepository::erase_record() {
    if (lease_->commit(std::nullopt)) {
        record_.reset();
    }
}

void LeasedRepository::release() {
    try {
        lease_->release();
    } catch (const Error& error) {
        log::warning(concat("the lease was not released, and will run out by itself: ", error.what()));
    }
}

bool Attempt::has(Reply::Kind kind) const {
    return std::ranges::any_of(shortfalls,
                               [&](const auto& shortfall) { return shortfall.second.kind == kind; });
}

std::string Attempt::describe() const {
    std::string text;
    for (const auto& [node, reply] : shortfalls) {
        text += concat(text.empty() ? "" : "; ", node, ": ", reply.detail);
    }
    return text;
}

Attempt commit(LeasedRepository& leased, const NodeNames& candidates, const State& next,
               std::vector<Change> changes, const std::optional<std::string>& author) {
    Store& store = leased.store();
    const Record before = leased.record();
    // A member that has left the store votes for nobody, so its removal need not outvote it.
    const bool replaces_departed = next.members != before.state.members &&
                                   !departed_members(store.settings(), before.state).empty() &&
                                   departed_members(store.settings(), next).empty();
    const auto is_quorum = [&](const NodeNames& voters) {
        return (replaces_departed || is_majority_of(before.state, voters)) && is_majority_of(next, voters);
    };
    NodeNames asked = candidates;
    std::erase_if(asked, [&](const std::string& node) {
        return before.damaged.contains(node) || (!before.state.has_member(node) && !next.has_member(node));
    });

    Attempt attempt;
    const auto is_done = [](const Reply& reply) { return reply.kind == Reply::Kind::done; };
    const auto replies =
        store.ask(asked,
                  [name = leased.name(),
                   proposal = Proposal{next, std::move(changes), author.value_or(store.author())}](
                      Node& node, const std::string&) { return node.prepare(name, proposal); },
                  {is_done, is_quorum});
    add_failures(attempt, replies.failures);
    NodeNames prepared;
    for (const auto& [node, reply] : replies.values) {
        if (is_done(reply)) {
            prepared.push_back(node);
        } else {
            attempt.shortfalls[node] = reply;
        }
    }
    if (!is_quorum(prepared)) {
        return attempt;
    }

    Record after{next, before.damaged};
    std::erase_if(after.damaged, [&](const std::string& node) { return !next.has_member(node); });
    if (leased.decide(after) == Decision::lease_lost) {
        attempt.shortfalls["the catalog"] = {Reply::Kind::fenced, "the lease was lost"};
        attempt.has_lost_lease = true;
        return attempt;
    }
    attempt.is_committed = true;

    const Answers<bool> votes = apply_on(store, leased.name(), prepared, next, is_quorum);
    add_failures(attempt, votes.failures);
    NodeNames applied;
    for (const auto& [node, has_applied] : votes.values) {
        if (has_applied) {
            applied.push_back(node);
        } else {
            attempt.shortfalls[node] = {Reply::Kind::wrong_state, "it no longer holds the intent"};
        }
    }
    if (!is_quorum(applied)) {
        outcome_unknown(leased.name(), concat("it is decided, but too few replicas have applied it (",
                                              attempt.describe(), ")"));
    }
    return attempt;
}

void finish_pending(Store& store, ReplicaStates& states) {
    const NodeNames pending =
        states.nodes_where([](const Replica& replica) { return replica.condition == Condition::pending; });
    if (pending.empty()) {
        return;
    }
    store.catalog().confirm_durable();
    const std::size_t have_it = states.count(Condition::current) + states.count(Condition::ahead);
    const Answers<bool> votes =
        apply_on(store, states.name, pending, states.record.state, [&](const NodeNames& voters) {
            return have_it + voters.size() >= states.record.state.majority();
        });
    for (Replica& replica : states.replicas) {
        if (const auto vote = votes.values.find(replica.node); vote != votes.values.end()) {
            replica.condition = vote->second ? Condition::current : Condition::behind;
            replica.note = vote->second ? "" : "it no longer holds the intent";
        } else if (votes.failures.contains(replica.node)) {
            replica = Replica::down(replica.node, votes.failures.at(replica.node));
        }
    }
}

ReplicaStates read_states_under(LeasedRepository& leased, Goal goal) {
    ReplicaStates states = read_replica_states(leased.store(), leased.name(), leased.record(), goal);
    if (states.record != leased.record() || !states.is_settled) {
        leased.fail_for_lost_lease();
    }
    finish_pending(leased.store(), states);
    return states;
}

bool is_sound_after_settling(Node& node, const std::string& name) {
    return node.settle(name).has_value();
}

} // namespace maka::store
