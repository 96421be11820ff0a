#include "store/admin/rebalance.h"

#include "platform/base/text.h"
#include "store/admin/node_list.h"
#include "store/admin/rename_remove.h"
#include "store/commit/event_log.h"
#include "store/commit/history_copy.h"
#include "store/commit/push.h"
#include "store/mend/repair.h"

#include <algorithm>

namespace maka::store {
namespace {

using catalog::NodeEntry;

// Another mover may have had another plan.
void expect_members(const std::string& name, const State& state, const NodeNames& expected) {
    if (state.members != expected) {
        throw Error(Fault::repository_replaced, concat("the members of ", quote(name), " changed meanwhile"),
                    "run the command again");
    }
}

// This goes by settings that were read under the lease, which `retire_node` relies on.
void fill_joining(LeasedRepository& leased, const ReplicaStates& states, const std::string& node,
                  std::optional<RefTable> preloaded) {
    const std::vector<NodeEntry>& nodes = leased.store().settings().nodes;
    if (const auto entry = std::ranges::find(nodes, node, &NodeEntry::name);
        entry == nodes.end() || entry->is_draining) {
        throw Error(Fault::repository_replaced, concat("node ", quote(node), " has been drained meanwhile"),
                    "run the command again");
    }
    Replica joining{node, Condition::behind};
    mend_from_peers(leased, states, joining, {.kind = NoteKind::move, .preloaded = std::move(preloaded)});
    if (!joining.is_usable()) {
        throw Error(Fault::node_down,
                    concat("node ", quote(node), " could not take ", quote(states.name), ": ", joining.note),
                    "mend what is named, and run the command again");
    }
}

// Whether a prune has dropped the entry that followed `earlier`, and with it perhaps some of its commits.
bool is_pruned_since(Store& store, const ReplicaStates& states, const State& earlier) {
    const State& state = states.record.state;
    if (state.generation <= earlier.generation) {
        return false;
    }
    const std::vector<Event> events = history_of(store, states.name, state, state.members, SIZE_MAX);
    return !events.empty() && events.back().entry.state.generation > earlier.generation + 1;
}

void add_member(Store& store, const std::string& name, const NodeNames& members, const std::string& node) {
    const ReplicaStates earlier = read_replica_states(store, name, Goal::write);
    std::optional<RefTable> preloaded = preload(store, earlier, node);
    change_state(store, name, [&](State& next, LeasedRepository& leased, const ReplicaStates& states) {
        expect_members(name, next, members);
        if (is_pruned_since(store, states, earlier.record.state)) {
            preloaded.reset();
            store.ask_one(node, [name, copy = Destination::rebuild_of(next)](Node& opened) {
                opened.admin().abandon(name, copy);
            });
        }
        fill_joining(leased, states, node, preloaded);
        next.members.push_back(node);
    });
}

void remove_member(Store& store, const std::string& name, const NodeNames& members, const std::string& node) {
    // Members join at the end, so this holds after a kill too.
    const std::string& newest = members.back();
    if (const auto problem = newest == node ? std::nullopt : store.node(newest)->check_objects(name)) {
        throw Error(Fault::damaged_object,
                    concat("the new copy of ", quote(name), " on ", quote(newest), " is damaged: ", *problem),
                    concat("mend it, and run the command again: ", repair_hint));
    }
    change_state(store, name, [&](State& next, LeasedRepository& /*leased*/, const ReplicaStates& states) {
        expect_members(name, next, members);
        if (std::ranges::any_of(states.replicas, [&](const Replica& replica) {
                return replica.node == newest && newest != node && !replica.is_usable();
            })) {
            states.fail_for_quorum("keeps its old copy until the new one is current");
        }
        share_history(store, states, node);
        if (std::ranges::find(states.replicas, node, &Replica::node)->condition != Condition::down) {
            rescue_history(store, states, node);
        }
        std::erase(next.members, node);
    });
    discard_stray(store, name, node);
}

// Members that have left the store can never vote again, so replacing them needs no majority of the old
// members: as for a repair, one current replica is enough.
void replace_departed(Store& store, const std::string& name) {
    repair(store, name);
    LeasedRepository leased(store, name);
    ReplicaStates states = read_states_under(leased, Goal::report);
    states.refs = find_refs(store, states);
    const NodeNames departed = departed_members(store.settings(), states.record.state);
    if (departed.empty()) {
        return;
    }
    if (!states.refs) {
        throw Error(Fault::no_quorum,
                    concat(quote(name), " has no current replica, unless on ", joined(departed),
                           ", which left the store"),
                    "add such a node again, with its old name and directory; see: git maka node add -h");
    }
    State next = leased.next_state();
    std::erase_if(next.members,
                  [&](const std::string& node) { return std::ranges::count(departed, node) > 0; });
    for (const std::string& node : move_off_draining(store.settings(), next).joining) {
        fill_joining(leased, states, node, std::nullopt);
        next.members.push_back(node);
    }
    const Attempt attempt = commit(leased, next.members, next, {});
    leased.release();
    if (!attempt.is_committed) {
        throw Error(Fault::no_quorum,
                    concat("too few nodes could take ", quote(name), " (", attempt.describe(), ")"),
                    "mend what is named, and run the command again");
    }
}

} // namespace

void move_replicas(Store& store, const std::string& name, Move move) {
    const State before = expect_repository(name, store.find(name)).state;
    NodeNames members = before.members;
    if (!departed_members(store.settings(), before).empty()) {
        NodeNames target = move.joining;
        std::ranges::copy_if(members, std::back_inserter(target), [&](const std::string& node) {
            return std::ranges::count(move.leaving, node) == 0;
        });
        replace_departed(store, name);
        const State after = expect_repository(name, store.find(name)).state;
        members = after.members;
        move = move_between(after, target);
    }
    while (!move.empty()) {
        if (!move.leaving.empty() && members.size() > store.settings().replicas &&
            std::ranges::count(members, move.leaving.back()) > 0) {
            remove_member(store, name, members, move.leaving.back());
            std::erase(members, move.leaving.back());
            move.leaving.pop_back();
        } else if (!move.joining.empty() && std::ranges::count(members, move.joining.back()) == 0) {
            add_member(store, name, members, move.joining.back());
            members.push_back(move.joining.back());
            move.joining.pop_back();
        } else {
            expect_members(name, {}, members);
        }
    }
}

} // namespace maka::store
