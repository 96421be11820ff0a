#include "store/commit/push.h"

#include "platform/base/log.h"
#include "platform/base/text.h"
#include "store/commit/object_delivery.h"
#include "store/model/names.h"

#include <algorithm>

namespace maka::store {
namespace {

using receive::Candidate;
using receive::Judgement;
using receive::Update;
using Kind = Reply::Kind;

// Each attempt after the first follows a lost lease, a replica that fell behind, or objects that were pruned.
constexpr int most_attempts = 5;

// Adds to the attempt's failures the members that were not asked.
Attempt with_absentees(Attempt attempt, const ReplicaStates& states, const NodeNames& asked) {
    for (const Replica& replica : states.replicas) {
        if (std::ranges::count(asked, replica.node) == 0 || replica.condition == Condition::damaged) {
            attempt.shortfalls.emplace(
                replica.node,
                Reply{Kind::obstructed, concat("it is ", name_of(replica.condition), ": ", replica.note)});
        }
    }
    return attempt;
}

// Throws the attempt's failure, unless another try may get past it.
void give_up_unless_passing(const Attempt& attempt, int tries, const std::string& name) {
    if (tries < most_attempts &&
        (attempt.has(Kind::fenced) || attempt.has(Kind::wrong_state) || attempt.has(Kind::incomplete))) {
        log::debug("retry", {{"cause", attempt.describe()}});
        return;
    }
    if (attempt.has(Kind::not_granted)) {
        throw Error(Fault::not_granted,
                    concat("the hosts do not let this key make the change (", attempt.describe(), ")"),
                    "keep to what is granted, or ask whoever set that grant");
    }
    if (attempt.has(Kind::incomplete)) {
        throw history_does_not_join(name, attempt.describe(),
                                    "if this clone is whole, check the replicas: " + verify_command(name));
    }
    if (attempt.has_lost_lease) {
        throw Error(Fault::lease_lost, concat("the lease on ", quote(name), " ran out again and again"),
                    "nothing was changed; try again, with a longer maka.leaseLifetime if the disks are slow");
    }
    throw Error(
        Fault::no_quorum,
        concat("too few replicas of ", quote(name), " could take the change (", attempt.describe(), ")"),
        attempt.has(Kind::fenced) ? "try again; after restoring a catalog, run: git maka recover <store>"
                                  : "nothing was changed; see: git maka status <store>");
}

void expect_in_service(const std::string& name, const State& state) {
    if (!state.moved_to.empty()) {
        throw Error(Fault::repository_missing, concat(quote(name), " is being renamed or removed"),
                    "if that command was cut off, run it again, or: git maka gc <store>");
    }
}

// Also checks that `now` is still the repository that was listed, with the hash of the pushed objects.
Judgement judge_again(const ReplicaStates& listed, const ReplicaStates& now, const Candidate& push) {
    expect_same_identity(listed, now);
    Judgement judgement = std::move(judge_pushes(now, {&push, 1}).front());
    const git::HashAlgorithm hash = now.record.state.hash;
    if (std::ranges::any_of(judgement.accepted,
                            [&](const Update& update) { return update.to && update.to->hash() != hash; })) {
        throw Error(Fault::hash_mismatch,
                    concat(quote(now.name), " now names its objects by ", name_of(hash)));
    }
    return judgement;
}

// Marks the updates whose history a shallow clone has cut off, and returns how many commits that concerns.
std::size_t mark_cut_off(std::vector<Update>& updates, const ReplicaStates& states,
                         const CutOffFinder& find_cut_off) {
    const auto commit_of = [](const Update& update) { return update.peeled.value_or(update.to.value()); };
    std::vector<git::ObjectId> tips;
    for (const Update& update : updates) {
        if (update.to && !update.is_cut_off) {
            tips.push_back(commit_of(update));
        }
    }
    const git::IdSet cut_off = find_cut_off(states, tips);
    for (Update& update : updates) {
        update.is_cut_off = update.is_cut_off || (update.to && cut_off.contains(commit_of(update)));
    }
    return cut_off.size();
}

// As `restore_quorum`, but gives nothing if the lease was lost meanwhile and tries are left.
std::optional<ReplicaStates> try_restore_quorum(LeasedRepository& leased, int tries) {
    try {
        return restore_quorum(leased);
    } catch (const Error& error) {
        if (tries >= most_attempts || (error.fault() != Fault::lease_lost &&
                                       (error.fault() != Fault::no_quorum || leased.is_valid()))) {
            throw;
        }
        return std::nullopt;
    }
}

// What came of one turn under the lease.
struct LeasedAttempt {
    // The replicas as they were under the lease.
    ReplicaStates states;
    Judgement judgement;
    // There is none if no update was left to commit.
    std::optional<Attempt> attempt = std::nullopt;
};

// Takes the lease, and commits those updates of `judgement` that still pass. It gives nothing if the lease
// was lost before the commit began.
std::optional<LeasedAttempt> commit_under_lease(Store& store, const ReplicaStates& listed,
                                                const receive::Principal& principal, git::Atomicity atomicity,
                                                Judgement judgement, const NodeNames& holders, int tries) {
    LeasedRepository leased(store, listed.name);
    const bool has_moved = leased.record() != listed.record;
    std::optional<ReplicaStates> states = has_moved ? try_restore_quorum(leased, tries) : listed;
    if (!states) {
        leased.release();
        return std::nullopt;
    }
    LeasedAttempt turn{std::move(*states), std::move(judgement)};
    if (has_moved) {
        Judgement again = judge_again(listed, turn.states, {std::move(turn.judgement.accepted), atomicity});
        turn.judgement.accepted = std::move(again.accepted);
        turn.judgement.rejected.merge(again.rejected);
    }
    if (!turn.judgement.accepted.empty()) {
        const RefTable& refs = turn.states.expect_refs();
        std::vector<Change> changes = changes_for(turn.judgement.accepted, refs);
        State next = leased.next_state();
        next.checksum = refs.with(changes).checksum();
        turn.attempt = with_absentees(commit(leased, holders, next, std::move(changes), principal.name),
                                      listed, holders);
    }
    leased.release();
    return turn;
}

} // namespace

void expect_same_identity(const ReplicaStates& listed, const ReplicaStates& states) {
    if (states.record.state.identity != listed.record.state.identity) {
        throw Error(Fault::repository_replaced,
                    concat(quote(listed.name), " is no longer the repository whose refs were listed"),
                    "run the command again");
    }
}

Error history_does_not_join(const std::string& name, std::string_view cause, std::string hint) {
    return {Fault::missing_object,
            concat("the pushed history does not join that of ", quote(name), " (", cause, ")"),
            std::move(hint)};
}

ReplicaStates read_states_for_push(Store& store, const std::string& name) {
    for (int tries = 1;; ++tries) {
        ReplicaStates states = read_replica_states(store, name, Goal::write);
        finish_pending(store, states);
        const bool is_ready = states.refs && states.has_quorum();
        if (is_ready && (!states.is_settled || states.count(Condition::behind) == 0)) {
            return states;
        }
        if (!is_ready && states.is_settled &&
            (!states.refs ||
             states.usable() + states.count(Condition::behind) < states.record.state.majority())) {
            states.fail_for_quorum(concat("needs ", states.record.state.majority(),
                                          " current replicas, and has ", states.usable()));
        }
        LeasedRepository leased(store, name);
        if (std::optional<ReplicaStates> restored = try_restore_quorum(leased, tries)) {
            leased.release();
            return std::move(*restored);
        }
    }
}

std::vector<Judgement> judge_pushes(const ReplicaStates& states, std::span<const Candidate> batch) {
    expect_in_service(states.name, states.record.state);
    receive::Rules rules = rules_of(states.name, states.record.state);
    for (const Replica& replica : states.replicas) {
        if (replica.view.key_grants) {
            rules.grants.add(
                {*replica.view.key_grants, concat("the key's grant on node ", quote(replica.node))});
        }
    }
    return judge(rules, states.expect_refs().snapshot(), batch);
}

Pushed push(Store& store, ReplicaStates listed, Candidate candidate, const ObjectSource& source,
            const CutOffFinder& find_cut_off, const receive::Principal& principal) {
    for (int tries = 1;; ++tries) {
        Judgement judgement = judge_again(listed, listed, candidate);
        if (judgement.accepted.empty()) {
            return {std::move(judgement)};
        }
        Delivery delivery = send_objects(store, listed, new_ids_of(judgement.accepted), source);
        if (auto turn = commit_under_lease(store, listed, principal, candidate.atomicity,
                                           std::move(judgement), delivery.holders, tries)) {
            if (!turn->attempt) {
                return {std::move(turn->judgement)};
            }
            Attempt& attempt = *turn->attempt;
            if (attempt.is_committed) {
                return {std::move(turn->judgement), attempt.lagging_nodes(), std::move(delivery.receipts)};
            }
            // Members that came up, or were added, after the objects went out may make the majority next
            // time.
            if (turn->states.record != listed.record && tries == 1) {
                attempt.shortfalls["the catalog"] = {Kind::wrong_state, "the record has moved"};
            }
            if (!attempt.has(Kind::incomplete) || !find_cut_off ||
                mark_cut_off(candidate.updates, turn->states, find_cut_off) == 0) {
                give_up_unless_passing(attempt, tries, listed.name);
            }
        }
        ReplicaStates next = read_states_for_push(store, listed.name);
        expect_same_identity(listed, next);
        listed = std::move(next);
    }
}

LaggingNodes change_state(Store& store, const std::string& name, const StateChange& change) {
    for (int tries = 1;; ++tries) {
        LeasedRepository leased(store, name);
        const std::optional<ReplicaStates> states = try_restore_quorum(leased, tries);
        if (!states) {
            continue;
        }
        State next = leased.next_state();
        change(next, leased, *states);
        if (!next.is_gone && next.moved_to == states->record.state.moved_to) {
            expect_in_service(name, next);
        }
        next.checksum = states->expect_refs().with_head(next.head).checksum();
        NodeNames nodes = states->nodes_where(may_vote);
        std::ranges::copy_if(next.members, std::back_inserter(nodes),
                             [&](const std::string& node) { return !states->record.state.has_member(node); });
        const Attempt attempt = with_absentees(commit(leased, nodes, next, {}), *states, nodes);
        leased.release();
        if (attempt.is_committed) {
            return attempt.lagging_nodes();
        }
        give_up_unless_passing(attempt, tries, name);
    }
}

} // namespace maka::store
