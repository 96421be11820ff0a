#include "store/mend/pruning.h"

#include "platform/base/text.h"
#include "platform/fs/machine.h"
#include "store/commit/catch_up.h"
#include "store/mend/repair.h"

#include <algorithm>

namespace maka::store {
namespace {

// The replica has applied the record that this lease was granted on, so the intent's own lease has ended
// without deciding it.
void drop_stale_intent(LeasedRepository& leased, const std::string& node) {
    leased.store().catalog().confirm_durable();
    const Reply reply = leased.store().ask_one(node, [name = leased.name(), token = leased.token()](
                                                         Node& opened) { return opened.fence(name, token); });
    if (reply.kind != Reply::Kind::done) {
        leased.fail_for_lost_lease();
    }
}

} // namespace

ReplicaStates begin_pruning(Store& store, const std::string& name) {
    // Rebuilding a replica sets a copy aside that is never pruned, so that is left to the user.
    const auto is_broken = [](const Replica& replica) {
        return replica.condition == Condition::damaged || replica.view.problem;
    };
    if (const ReplicaStates states = read_replica_states(store, name, Goal::report);
        states.count(Condition::behind) > 0 && std::ranges::none_of(states.replicas, is_broken)) {
        repair(store, name);
    }
    LeasedRepository leased(store, name);
    ReplicaStates states = read_states_under(leased, Goal::report);
    states.refs = states.count(Condition::behind) > 0 ? find_refs(store, states) : std::nullopt;
    const State& state = states.record.state;
    for (Replica& replica : states.replicas) {
        if (replica.condition == Condition::behind && states.refs && !is_broken(replica)) {
            mend_from_peers(leased, states, replica, {.limit = CatchUpLimit::only_small});
        } else if (replica.condition == Condition::current && replica.view.intent &&
                   replica.view.intent != state) {
            drop_stale_intent(leased, replica.node);
        }
    }
    leased.release();
    const auto answers = store.ask(store.node_names(), [name, state](Node& node, const std::string&) {
        node.admin().abandon(name, Destination::rebuild_of(state));
    });
    // The caller reports the nodes that are down.
    for (const auto& [node, error] : answers.failures) {
        if (error.fault() != Fault::node_down) {
            throw Error(error.fault(), concat("on node ", quote(node), ": ", error.what()),
                        "run the command again");
        }
    }
    return states;
}

Compacted prune_replica(Store& store, const std::string& name, const std::string& node,
                        const Compaction& how) {
    platform::Scheduler& scheduler = store.scheduler();
    const platform::Duration deadline = scheduler.now() + store.timeouts().node;
    while (true) {
        if (const Compacted result = store.node(node)->admin().compact(name, how); !result.is_busy) {
            return result;
        }
        if (scheduler.now() > deadline) {
            throw Error(Fault::io_error, "another process is packing or checking it, so it was not pruned",
                        "run the command again once that has ended");
        }
        scheduler.wait_until([] { return false; }, scheduler.now() + std::chrono::milliseconds(200));
    }
}

bool is_pruned(Store& store, const ReplicaStates& begun, std::int64_t prune_after) {
    const State& before = begun.record.state;
    // The nodes go by their own clocks.
    constexpr std::int64_t most_skew = 86'400;
    const auto is_overdue = [&](const JournalEntry& entry) {
        return entry.note.kind != NoteKind::prune && entry.state.generation < before.generation &&
               (prune_after == 0 || entry.time < platform::wall_time().seconds - prune_after - most_skew);
    };
    // History is copied under the lease, so this waits for a copy that is under way.
    LeasedRepository leased(store, begun.name);
    const State now = leased.record().state;
    leased.release();
    if (now.identity != before.identity) {
        throw Error(Fault::repository_replaced,
                    concat(quote(begun.name), " was renamed while it was being pruned"),
                    "prune it under its present name");
    }
    return now.members == before.members && now.moved_to.empty() &&
           std::ranges::none_of(now.members, [&](const std::string& node) {
               return std::ranges::any_of(store.ask_one(node,
                                                        [name = begun.name](Node& opened) {
                                                            return opened.admin().journal(name, SIZE_MAX);
                                                        }),
                                          is_overdue);
           });
}

} // namespace maka::store
