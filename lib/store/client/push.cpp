#include "store/client/push.h"

#include "platform/base/log.h"
#include "platform/base/text.h"
#include "store/client/object_rules.h"
#include "store/client/read.h"
#include "store/client/shallow_push.h"
#include "store/commit/event_log.h"
#include "store/objects/object_set.h"
#include "transfer/route/progress.h"

namespace maka::store {
namespace {

using git::ObjectId;

std::vector<ObjectId> new_values_of(const std::vector<transfer::RefUpdate>& pending) {
    std::vector<ObjectId> ids;
    for (const transfer::RefUpdate& update : pending) {
        if (update.to) {
            ids.push_back(*update.to);
        }
    }
    return ids;
}

std::vector<Update> updates_for(const std::vector<transfer::RefUpdate>& pending, git::OpenRepository& local) {
    const std::vector<Tip> tips = describe_tips(local, new_values_of(pending));
    auto tip = tips.begin();
    std::vector<Update> updates;
    for (const transfer::RefUpdate& update : pending) {
        Update& added = updates.emplace_back(Update{update.name, update.from, std::nullopt, update.action});
        if (update.to) {
            added.to = tip->target;
            added.names_commit = (tip++)->is_commit;
        }
    }
    return updates;
}

void settle(transfer::PushPlan& plan, const Judgement& judgement) {
    for (const transfer::RefUpdate& update : plan.pending()) {
        const auto rejected = judgement.rejected.find(update.name);
        if (rejected == judgement.rejected.end()) {
            continue;
        }
        const auto& [message, refusal] = rejected->second;
        if (refusal) {
            plan.refuse(update.name, *refusal);
        } else {
            plan.settle(update.name, {false, std::string(message.empty() ? update.lost_race() : message)});
        }
    }
    for (const Change& change : judgement.accepted) {
        plan.settle(change.name, {true});
    }
}

// A replica on this host tells best what need not be sent, but the push does not depend on it.
std::shared_ptr<const ObjectSet> collect_beside_replica(Store& store, const ReplicaStates& states,
                                                        git::OpenRepository& local,
                                                        const ObjectRequest& order) {
    try {
        if (const std::optional<git::Repository> holder = first_replica_here(store, states)) {
            return collect_objects(local, &*holder, order);
        }
    } catch (const Error& error) {
        log::debug("holdings", {{"cause", error.what()}});
    }
    return collect_objects(local, nullptr, order);
}

// Of two first pushes that race, the one that sets the hash last wins, and the other never sets it again. So
// they cannot keep undoing each other.
ReplicaStates give_hash_of(const git::Repository& local, Store& store, const ReplicaStates& listed) {
    change_state(store, listed.name, [&](State& next, LeasedRepository&, const ReplicaStates& states) {
        expect_same_identity(listed, states);
        if (!awaits_first_push(store, states)) {
            transfer::expect_same_hash(listed.name, next.hash, local);
        }
        next.hash = local.hash;
    });
    ReplicaStates states = read_states_for_push(store, listed.name);
    expect_same_identity(listed, states);
    return states;
}

Pushed send_and_commit(Store& store, const ReplicaStates& states, const std::vector<Update>& updates,
                       git::OpenRepository& local, bool atomic, bool shows_progress) {
    std::optional<transfer::Progress> progress;
    std::shared_ptr<const ObjectSet> object_set;
    const ObjectSource object_source = [&](const ObjectRequest& order) {
        object_set = object_set ? collect_objects(local, nullptr, order)
                                : collect_beside_replica(store, states, local, order);
        progress.emplace(shows_progress, transfer::Direction::push, object_set->count());
        return object_set;
    };
    const CutOffFinder find_cut_off = [&](const ReplicaStates& now, const std::vector<ObjectId>& tips) {
        git::IdSet cut_off = cut_off_tips(store, now, local.repository, tips);
        if (!cut_off.empty()) {
            log::failure(history_does_not_join(states.name, "this clone is shallow",
                                               "fetch the rest first: git fetch --unshallow"));
        }
        return cut_off;
    };
    try {
        Pushed pushed = push(store, states, updates, atomic, object_source, find_cut_off);
        if (progress) {
            progress->finish(object_set->bytes_copied);
        }
        return pushed;
    } catch (const Error& error) {
        // A rival first push may have changed the hash, which the replicas report in many ways.
        if (error.fault() != Fault::outcome_unknown && states.expect_refs().tips().empty()) {
            transfer::expect_same_hash(states.name,
                                       expect_repository(states.name, store.find(states.name)).state.hash,
                                       local.repository);
        }
        throw;
    }
}

void follow_up_on(const Pushed& pushed, Store& store, const ReplicaStates& states) {
    const RefTable& before = states.expect_refs();
    const std::vector<Change>& accepted = pushed.judgement.accepted;
    const auto branch = std::ranges::find_if(
        accepted, [](const Change& change) { return change.to && change.name.starts_with("refs/heads/"); });
    if (before.snapshot().empty() && branch != accepted.end() &&
        std::ranges::count(accepted, before.head(), &Change::name) == 0) {
        log::hint(concat("the default branch ", quote(before.head()),
                         " does not exist; to name another, run: git maka head <store> ", states.name, " ",
                         shell_word(branch->name)));
    }
    if (!pushed.lagging_nodes.empty()) {
        log::warning(concat("the push is safe on a majority, but not on every replica (",
                            pushed.lagging_nodes, "); see: git maka status <store>"));
    }
    std::string due;
    for (const auto& [node, receipt] : pushed.receipts) {
        due = receipt.is_compaction_due ? node : due;
        if (!receipt.lack_of_room.empty()) {
            log::warning(concat("the disk of node ", quote(node), " ", receipt.lack_of_room,
                                "; see: git maka status <store>"));
        }
    }
    try {
        if (!due.empty()) {
            log::debug("maintenance", {{"node", due}});
            store.ask_one(due, [name = states.name](Node& node) { return node.admin().compact(name, {}); });
        }
    } catch (const Error& error) {
        log::warning(concat("node ", quote(due), " could not pack its objects: ", error.what()));
    }
}

} // namespace

bool awaits_first_push(Store& store, const ReplicaStates& states) {
    const State& state = states.record.state;
    if (!states.expect_refs().snapshot().empty()) {
        return false;
    }
    if (state.generation == 1) {
        return true;
    }
    const NodeNames nodes = states.nodes_where(&Replica::is_usable);
    return std::ranges::all_of(
        history_of(store, states.name, state, nodes, SIZE_MAX), [](const Event& event) {
            return concerns_one_replica(event.entry) || new_tips(event.entry.note.changes).empty();
        });
}

void push_for_client(Store& store, ReplicaStates states, git::OpenRepository& local, transfer::PushPlan& plan,
                     const transfer::PushOptions& options) {
    const std::vector<transfer::RefUpdate> pending = plan.pending();
    const std::vector<Update> updates = updates_for(pending, local);
    if (options.dry_run) {
        return settle(plan, judge_push(states, updates, plan.is_atomic()));
    }
    if (!passes_fsck(store, states, local.repository, new_values_of(pending))) {
        for (const transfer::RefUpdate& update : pending) {
            plan.settle(update.name, {false, "unpacker error"});
        }
        return;
    }
    if (states.record.state.hash != local.repository.hash) {
        const Judgement judgement = judge_push(states, updates, plan.is_atomic());
        if (new_tips(judgement.accepted).empty()) {
            return settle(plan, judgement);
        }
        states = give_hash_of(local.repository, store, states);
    }
    const Pushed pushed = send_and_commit(store, states, updates, local, plan.is_atomic(), options.progress);
    settle(plan, pushed.judgement);
    follow_up_on(pushed, store, states);
}

} // namespace maka::store
