#include "store/admin/rename_remove.h"

#include "platform/base/log.h"
#include "platform/base/text.h"
#include "store/admin/create.h"
#include "store/commit/history_copy.h"
#include "store/commit/push.h"
#include "store/model/names.h"

#include <algorithm>

namespace maka::store {
namespace {

[[noreturn]] void name_is_taken(const std::string& name) {
    throw Error(Fault::repository_exists, concat("the store already has a repository ", quote(name)));
}

// Meanwhile another repository may have taken the name, or a rename been begun or called off.
void expect_unchanged(const std::string& name, const State& state, const State& earlier) {
    if (state.identity != earlier.identity || state.successor != earlier.successor) {
        throw Error(Fault::repository_replaced, concat(quote(name), " changed meanwhile"),
                    "run the command again");
    }
}

void change_frozen(Store& store, const std::string& name, const State& frozen,
                   const std::function<void(State&)>& change) {
    change_state(store, name,
                 [&](State& next, LeasedRepository& /*leased*/, const ReplicaStates& /*states*/) {
                     expect_unchanged(name, next, frozen);
                     change(next);
                 });
}

// All nodes but those that `recover` was told are lost.
NodeNames nodes_in_place(Store& store) {
    NodeNames nodes;
    for (const catalog::NodeEntry& node : store.settings().nodes) {
        if (!node.location.empty()) {
            nodes.push_back(node.name);
        }
    }
    return nodes;
}

bool discard_on(LeasedRepository& leased, const NodeNames& nodes, const Token& newest) {
    const auto replies = leased.store().ask(
        nodes, [name = leased.name(), token = leased.token(), newest](Node& node, const std::string&) {
            return node.admin().discard(name, token, newest);
        });
    return replies.failures.empty() && std::ranges::all_of(replies.values, [](const auto& reply) {
               return reply.second.kind == Reply::Kind::done;
           });
}

// `leased` is on the new name, which is free.
void establish_successor(LeasedRepository& leased, const ReplicaStates& old) {
    const std::string& name = old.name;
    const State& frozen = old.record.state;
    // The new name is also free if another process has finished this rename, and the repository has moved on.
    // The old name's lease is taken, so that an earlier holder of the new one cannot still be calling it off.
    LeasedRepository here(leased.store(), name);
    here.release();
    expect_unchanged(name, here.record().state, frozen);
    State state = frozen;
    state.identity = std::exchange(state.successor, {});
    state.former_name = std::exchange(state.moved_to, {}).starts_with(removed_prefix) ? name : "";
    state.removal = state.former_name.empty() ? Token() : leased.token();
    ++state.generation;
    const auto lend = [name, frozen](Node& node, const Destination& copy) {
        if (node.inspect(name, Detail::states).applied.value_or(State()).identity != frozen.identity) {
            throw Error(Fault::missing_object, "it has no replica of this repository");
        }
        node.admin().lend(name, frozen.moved_to, copy);
    };
    if (const LaggingNodes lagging_nodes =
            establish(leased, state, old.expect_refs(), NoteKind::rename, lend, old.record.damaged)) {
        log::warning(concat("not every replica has the new name yet (", *lagging_nodes,
                            "); to see to that: git maka repair <store>"));
    }
}

// The replicas that an earlier try wrote under the new name would block it for good. One that has moved on
// is left for `recover`.
void discard_unfinished(LeasedRepository& leased, const State& frozen) {
    const auto views =
        leased.store().ask(frozen.members, [name = leased.name()](Node& node, const std::string&) {
            return node.inspect(name, Detail::states);
        });
    NodeNames nodes;
    Token newest;
    for (const auto& [node, view] : views.values) {
        if (view.applied && view.applied->identity == frozen.successor) {
            if (view.intent || view.applied->generation != frozen.generation + 1 ||
                view.applied->checksum != frozen.checksum) {
                return;
            }
            nodes.push_back(node);
            newest = std::max(newest, view.applied->token);
        }
    }
    discard_on(leased, nodes, newest);
}

// If another repository has the new name, in the catalog or on a node, it calls the rename off and throws
// `repository_exists`. The new name's lease keeps others from going on with it meanwhile.
void take_new_name(Store& store, const ReplicaStates& old) {
    const State& frozen = old.record.state;
    LeasedRepository leased(store, frozen.moved_to);
    const std::optional<Record> there = leased.find_record();
    const bool is_free = !there || there->state.is_gone;
    try {
        if (!there || there->state.identity != frozen.successor) {
            if (!is_free) {
                name_is_taken(frozen.moved_to);
            }
            establish_successor(leased, old);
        }
    } catch (const Error& error) {
        if (error.fault() == Fault::repository_exists) {
            change_frozen(store, old.name, frozen, [&](State& next) {
                if (!leased.confirm()) {
                    leased.fail_for_lost_lease();
                }
                next.moved_to = next.successor = "";
            });
            if (is_free) {
                discard_unfinished(leased, frozen);
            }
        }
        throw;
    }
    leased.release();
}

void finish_renaming(Store& store, const std::string& name, const State& seen) {
    try {
        const ReplicaStates old = read_states_for_push(store, name);
        const State& frozen = old.record.state;
        expect_unchanged(name, frozen, seen);
        take_new_name(store, old);
        change_frozen(store, name, frozen, [](State& next) { next.is_gone = true; });
    } catch (const Error&) {
        // Another process may have finished it meanwhile.
        if (const std::optional<Record> now = store.find(name);
            now && !now->state.is_gone && now->state.identity == seen.identity) {
            throw;
        }
    }
}

// The marked replicas go last, and only if every node is there: until then they tell `recover` that an
// unmarked one is stale.
bool sweep(Store& store, const std::string& name) {
    LeasedRepository leased(store, name);
    if (!leased.find_record() || !leased.find_record()->state.is_gone) {
        return true;
    }
    const State marker = leased.find_record().value().state;
    const auto views = store.ask(nodes_in_place(store), [name, marker](Node& node, const std::string&) {
        node.apply(name, marker.transaction); // Its writer may have died just after the decision.
        node.admin().abandon(name, Destination::rebuild_of(marker));
        return node.inspect(name, Detail::states);
    });
    NodeNames marked;
    NodeNames unmarked;
    for (const auto& [node, view] : views.values) {
        // A member with no replica gets the fence, since one may still be on its way there.
        if (view.applied || view.problem || marker.has_member(node)) {
            (view.applied && view.applied->is_gone ? marked : unmarked).push_back(node);
        }
    }
    if (discard_on(leased, unmarked, marker.token) && views.failures.empty() &&
        discard_on(leased, marked, marker.token)) {
        leased.erase_record();
    }
    leased.release();
    return !leased.find_record();
}

// A rename to this repository that was cut off would bring it back, as it was then, once its name is free.
void finish_arriving(Store& store, const State& state) {
    for (const auto& [name, record] : store.records()) {
        if (record.state.successor == state.identity) {
            finish_leaving(store, name);
        }
    }
}

} // namespace

Removal finish_leaving(Store& store, const std::string& name) {
    const std::optional<Record> record = store.find(name);
    if (record && !record->state.is_gone && !record->state.moved_to.empty()) {
        finish_renaming(store, name, record->state);
    }
    return sweep(store, name) ? Removal::complete : Removal::incomplete;
}

void rename(Store& store, const std::string& from, const std::string& to, RunMode mode) {
    const std::optional<Record> record = store.find(from);
    if (!record || record->state.moved_to != to) {
        expect_repository(from, record);
        if (const std::optional<Record> there = store.find(to); there && !there->state.is_gone) {
            name_is_taken(to);
        }
    }
    if (mode == RunMode::dry_run) {
        return;
    }
    if (record.value().state.moved_to != to) {
        finish_arriving(store, record->state);
        change_state(store, from,
                     [&](State& next, LeasedRepository& /*leased*/, const ReplicaStates& states) {
                         expect_unchanged(from, next, record->state);
                         if (next.moved_to.empty()) {
                             // Each replica gets the new name from its own files, and those that cannot are
                             // discarded.
                             share_history(store, states);
                             next.moved_to = to;
                             next.successor = store.scheduler().unique_name();
                         }
                     });
    }
    finish_leaving(store, from);
    if (const std::optional<Record> now = store.find(from);
        now && !now->state.is_gone && now->state.identity == record->state.identity) {
        name_is_taken(to); // Another process has called the rename off.
    }
}

void remove(Store& store, const std::string& name, RunMode mode) {
    const State state = expect_repository(name, store.find(name)).state;
    rename(store, name, concat(removed_prefix, state.identity), mode);
}

std::vector<std::string> removed_as(Store& store, const std::string& name) {
    std::vector<std::pair<Token, std::string>> removals;
    for (const auto& [hidden, record] : store.records()) {
        if (hidden.starts_with(removed_prefix) && record.state.former_name == name && !record.state.is_gone) {
            removals.emplace_back(record.state.removal, hidden);
        }
    }
    std::ranges::sort(removals);
    std::vector<std::string> names;
    std::ranges::transform(removals, std::back_inserter(names),
                           [](const auto& entry) { return entry.second; });
    return names;
}

std::vector<std::string> expect_removed(Store& store, const std::string& name) {
    std::vector<std::string> removed = removed_as(store, name);
    if (removed.empty()) {
        throw Error(Fault::repository_missing, concat("the store has no removed repository ", quote(name)),
                    "only a removed repository can be purged; see: git maka list <store> --removed");
    }
    return removed;
}

void purge(Store& store, const std::string& name) {
    const State state = expect_repository(name, store.find(name)).state;
    // It may have its new name already, or replicas under it.
    if (!state.moved_to.empty()) {
        throw Error(Fault::bad_request,
                    concat(quote(state.former_name), " is being brought back as ", quote(state.moved_to)),
                    "if that command was cut off, finish it with: git maka gc <store>");
    }
    finish_arriving(store, state);
    change_state(store, name,
                 [&](State& next, LeasedRepository& /*leased*/, const ReplicaStates& /*states*/) {
                     expect_unchanged(name, next, state);
                     next.is_gone = true;
                 });
    if (!sweep(store, name)) {
        log::warning("a node is away, so the data goes only once it is back, with: git maka gc <store>");
    }
}

Leftovers find_leftovers(Store& store, const std::optional<std::string>& only) {
    std::map<std::string, Record> records = store.records();
    if (only) {
        const std::string first_name = expect_repository(*only, store.find(*only)).state.placement_key;
        std::erase_if(records,
                      [&](const auto& entry) { return entry.second.state.placement_key != first_name; });
    }
    Leftovers leftovers;
    for (const auto& [name, record] : records) {
        if (record.state.is_gone || !record.state.moved_to.empty()) {
            leftovers.leaving.push_back(name);
        }
    }
    auto listings =
        store.ask(nodes_in_place(store), [](Node& one, const std::string&) { return one.repositories(); });
    leftovers.unseen = std::move(listings.failures);
    // A replica that the catalog does not know is never a stray: it may be all that `recover` has.
    for (const auto& [node, names] : listings.values) {
        for (const std::string& name : names) {
            if (const auto record = records.find(name); record != records.end() &&
                                                        !record->second.state.is_gone &&
                                                        !record->second.state.has_member(node)) {
                leftovers.strays.emplace_back(name, node);
            }
        }
    }
    return leftovers;
}

Removal discard_stray(Store& store, const std::string& name, const std::string& node) {
    try {
        LeasedRepository leased(store, name);
        ReplicaStates states = read_states_under(leased, Goal::report);
        const bool is_spare = !states.record.state.has_member(node) &&
                              states.count(Condition::current) == states.replicas.size();
        if (is_spare) {
            states.refs = find_refs(store, states);
            rescue_history(store, states, node);
        }
        const bool is_gone = is_spare && discard_on(leased, {node}, states.record.state.token);
        leased.release();
        return is_gone ? Removal::complete : Removal::incomplete;
    } catch (const Error& error) {
        log::warning(concat("the old copy of ", quote(name), " stays on ", quote(node), ": ", error.what()));
        return Removal::incomplete;
    }
}

} // namespace maka::store
