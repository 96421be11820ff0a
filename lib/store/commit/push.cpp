#include "store/commit/push.h"

#include "platform/base/log.h"
#include "platform/base/text.h"
#include "store/model/names.h"

#include <algorithm>

namespace maka::store {
namespace {

using Kind = Reply::Kind;

// Each attempt after the first follows a lost lease, a replica that fell behind, or objects that were pruned.
constexpr int most_attempts = 5;

bool may_vote(const Replica& replica) {
    return replica.condition != Condition::down && replica.condition != Condition::damaged;
}

// Adds the members that were not asked.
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

// Returns unless another try is pointless.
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

// Returns the nodes that have the objects, and marks the others as down.
NodeNames send_objects(Store& store, ReplicaStates& states, const std::vector<Change>& changes,
                       const ObjectSource& object_source, std::map<std::string, Receipt>& receipts) {
    const State& state = states.record.state;
    const std::vector<git::ObjectId> tips = new_tips(changes);
    if (tips.empty()) {
        return states.nodes_where(may_vote);
    }
    const std::shared_ptr<const ObjectSet> object_set = object_source({tips, states.expect_refs()});
    const auto send = [name = states.name, destination = Destination{state.identity, state.hash},
                       object_set](Node& node, const std::string&) {
        return node.receive(name, destination, *object_set);
    };
    const Enough<Receipt> enough{
        .suffice = [&](const NodeNames& voters) { return voters.size() >= state.majority(); }};
    Answers<Receipt> answers = store.ask(states.nodes_where(may_vote), send, enough);
    // Pruning takes away the temporary files of a transfer that is under way.
    const auto has_io_error = [](const auto& failure) { return failure.second.fault() == Fault::io_error; };
    if (answers.values.size() < state.majority() && std::ranges::any_of(answers.failures, has_io_error)) {
        answers = store.ask(states.nodes_where(may_vote), send, enough);
    }
    for (Replica& replica : states.replicas) {
        if (const auto failure = answers.failures.find(replica.node); failure != answers.failures.end()) {
            const Fault fault = failure->second.fault();
            // The client's objects are at fault, unless most replicas could take them.
            if ((fault == Fault::damaged_object || fault == Fault::missing_object) &&
                answers.values.size() < state.majority()) {
                throw Error(failure->second);
            }
            replica = Replica::down(replica.node, failure->second);
        }
    }
    receipts = answers.values;
    if (answers.values.size() < state.majority()) {
        states.fail_for_quorum("could not take the objects on a majority of its replicas");
    }
    return states.nodes_where(may_vote);
}

void expect_hash_of(const ReplicaStates& states, const std::vector<git::ObjectId>& tips) {
    if (const git::HashAlgorithm hash = states.record.state.hash;
        !tips.empty() && tips.front().hash() != hash) {
        throw Error(Fault::hash_mismatch,
                    concat(quote(states.name), " now names its objects by ", name_of(hash)));
    }
}

// True if it has marked any.
bool mark_cut_off(std::vector<Update>& updates, const ReplicaStates& states,
                  const CutOffFinder& find_cut_off) {
    const auto commit_of = [](const Target& target) { return target.peeled.value_or(target.id); };
    std::vector<git::ObjectId> tips;
    for (const Update& update : updates) {
        if (update.to && !update.is_cut_off) {
            tips.push_back(commit_of(*update.to));
        }
    }
    const git::IdSet cut_off = find_cut_off(states, tips);
    for (Update& update : updates) {
        update.is_cut_off = update.is_cut_off || (update.to && cut_off.contains(commit_of(*update.to)));
    }
    return !cut_off.empty();
}

// Nothing if the lease was lost meanwhile.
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

Judgement judge_push(const ReplicaStates& states, const std::vector<Update>& updates, bool atomic) {
    const State& state = states.record.state;
    expect_in_service(states.name, state);
    admission::Grants grants = grants_of(state);
    for (const Replica& replica : states.replicas) {
        if (replica.view.key_grants) {
            grants.add({*replica.view.key_grants, concat("the key's grant on node ", quote(replica.node))});
        }
    }
    return judge_updates(states.name, state, grants, states.expect_refs(), updates, atomic);
}

Pushed push(Store& store, ReplicaStates listed, std::vector<Update> updates, bool atomic,
            const ObjectSource& object_source, const CutOffFinder& find_cut_off) {
    const std::string name = listed.name;
    const auto judge = [&](const ReplicaStates& states, const std::vector<Update>& candidates) {
        expect_same_identity(listed, states);
        Judgement judgement = judge_push(states, candidates, atomic);
        expect_hash_of(states, new_tips(judgement.accepted));
        return judgement;
    };
    for (int tries = 1;; ++tries) {
        Judgement first = judge(listed, updates);
        if (first.accepted.empty()) {
            return {std::move(first)};
        }
        std::map<std::string, Receipt> receipts;
        const NodeNames supplied = send_objects(store, listed, first.accepted, object_source, receipts);
        std::vector<Update> sent = updates;
        std::erase_if(sent, [&](const Update& update) { return first.rejected.contains(update.name); });

        LeasedRepository leased(store, name);
        const std::optional<ReplicaStates> states =
            leased.record() == listed.record ? listed : try_restore_quorum(leased, tries);
        if (states) {
            Judgement judgement = judge(*states, sent);
            judgement.rejected.merge(first.rejected);
            if (judgement.accepted.empty()) {
                leased.release();
                return {std::move(judgement)};
            }
            State next = leased.next_state();
            next.checksum = states->expect_refs().with(judgement.accepted).checksum();
            Attempt attempt =
                with_absentees(commit(leased, supplied, next, judgement.accepted), listed, supplied);
            if (attempt.is_committed) {
                leased.release();
                return {std::move(judgement), attempt.describe(), receipts};
            }
            // Members that came up, or were added, after the objects went out may make the majority next
            // time.
            if (states->record != listed.record && tries == 1) {
                attempt.shortfalls["the catalog"] = {Kind::wrong_state, "the record has moved"};
            }
            leased.release();
            if (!attempt.has(Kind::incomplete) || !find_cut_off ||
                !mark_cut_off(updates, *states, find_cut_off)) {
                give_up_unless_passing(attempt, tries, name);
            }
        } else {
            leased.release();
        }
        ReplicaStates next = read_states_for_push(store, name);
        expect_same_identity(listed, next);
        listed = std::move(next);
    }
}

std::string change_state(Store& store, const std::string& name, const StateChange& change) {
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
            return attempt.describe();
        }
        give_up_unless_passing(attempt, tries, name);
    }
}

} // namespace maka::store
