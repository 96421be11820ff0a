#include "store/life_cycle.h"

#include "platform/log.h"
#include "platform/text.h"
#include "store/create.h"
#include "store/names.h"
#include "store/push.h"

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
    change_state(store, name, [&](State& next, Tenure& /*tenure*/, const Survey& /*found*/) {
        expect_unchanged(name, next, frozen);
        change(next);
    });
}

// Throws `repository_exists` if another repository has the name, in the catalog or on a node.
void establish_successor(Store& store, const std::string& name, const Survey& old) {
    const State& frozen = old.record.state;
    Tenure tenure(store, frozen.moved_to);
    const std::optional<Record> there = tenure.find_record();
    if (!there || (there->state.is_gone && there->state.identity != frozen.successor)) {
        // The new name is also free if another has finished this rename, and the repository has moved on.
        const std::optional<Record> here = store.find(name);
        expect_unchanged(name, expect_repository(name, here).state, frozen);
        State state = frozen;
        state.identity = std::exchange(state.successor, {});
        state.former_name = std::exchange(state.moved_to, {}).starts_with(removed_prefix) ? name : "";
        state.removal = state.former_name.empty() ? Token() : tenure.token();
        ++state.generation;
        const auto lend = [name, to = frozen.moved_to](Node& node, const Destination& copy) {
            node.upkeep().lend(name, to, copy);
        };
        if (const std::string shortfall =
                establish(tenure, state, old.expect_refs(), "rename", lend, old.record.damaged);
            !shortfall.empty()) {
            log::warning(concat("not every replica has the new name yet (", shortfall,
                                "); 'git maka repair' sees to that"));
        }
    }
    tenure.release();
    if (tenure.find_record().value().state.identity != frozen.successor) {
        name_is_taken(frozen.moved_to);
    }
}

bool discard_on(Tenure& tenure, const NodeNames& nodes) {
    const auto replies = tenure.store().ask(
        nodes,
        [name = tenure.name(), token = tenure.token(), newest = tenure.find_record().value().state.token](
            Node& node, const std::string&) { return node.upkeep().discard(name, token, newest); });
    return replies.failures.empty() && std::ranges::all_of(replies.values, [](const auto& reply) {
               return reply.second.kind == Reply::Kind::done;
           });
}

// The marked replicas go last, and only if every node is there: until then they tell `recover` that an
// unmarked one is stale.
bool sweep(Store& store, const std::string& name) {
    Tenure tenure(store, name);
    if (!tenure.find_record() || !tenure.find_record()->state.is_gone) {
        return true;
    }
    NodeNames nodes;
    for (const catalog::NodeEntry& node : store.settings().nodes) {
        if (!node.location.empty()) {
            nodes.push_back(node.name);
        }
    }
    const auto views = store.ask(nodes, [name, marker = tenure.find_record().value().state.transaction](
                                            Node& node, const std::string&) {
        node.apply(name, marker); // Its writer may have died just after the decision.
        return node.inspect(name, Detail::states);
    });
    NodeNames marked;
    NodeNames unmarked;
    for (const auto& [node, view] : views.values) {
        if (view.applied || !view.problem.empty()) {
            (view.applied && view.applied->is_gone ? marked : unmarked).push_back(node);
        }
    }
    if (discard_on(tenure, unmarked) && views.failures.empty() && discard_on(tenure, marked)) {
        tenure.erase_record();
    }
    tenure.release();
    return !tenure.find_record();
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

bool finish_leaving(Store& store, const std::string& name) {
    const std::optional<Record> record = store.find(name);
    if (record && !record->state.is_gone && !record->state.moved_to.empty()) {
        const Survey old = survey_for_push(store, name);
        const State& frozen = old.record.state;
        if (frozen.moved_to.empty()) {
            return true;
        }
        try {
            establish_successor(store, name, old);
        } catch (const Error& error) {
            if (error.fault() == Fault::repository_exists &&
                store.find(frozen.moved_to).value_or(Record()).state.identity != frozen.successor) {
                change_frozen(store, name, frozen, [](State& next) { next.moved_to = next.successor = ""; });
            }
            throw;
        }
        change_frozen(store, name, frozen, [](State& next) { next.is_gone = true; });
    }
    return sweep(store, name);
}

void rename(Store& store, const std::string& from, const std::string& to, bool dry_run) {
    const std::optional<Record> record = store.find(from);
    if (!record || record->state.moved_to != to) {
        expect_repository(from, record);
        if (const std::optional<Record> there = store.find(to); there && !there->state.is_gone) {
            name_is_taken(to);
        }
    }
    if (dry_run) {
        return;
    }
    if (record.value().state.moved_to != to) {
        finish_arriving(store, record->state);
        change_state(store, from, [&](State& next, Tenure& /*tenure*/, const Survey& /*found*/) {
            expect_unchanged(from, next, record->state);
            if (next.moved_to.empty()) {
                next.moved_to = to;
                next.successor = store.scheduler().unique_name();
            }
        });
    }
    finish_leaving(store, from);
}

void remove(Store& store, const std::string& name, bool dry_run) {
    const State state = expect_repository(name, store.find(name)).state;
    rename(store, name, concat(removed_prefix, state.identity), dry_run);
}

std::vector<std::string> removed_as(Store& store, const std::string& name) {
    std::vector<std::pair<Token, std::string>> found;
    for (const auto& [hidden, record] : store.records()) {
        if (hidden.starts_with(removed_prefix) && record.state.former_name == name && !record.state.is_gone) {
            found.emplace_back(record.state.removal, hidden);
        }
    }
    std::ranges::sort(found);
    std::vector<std::string> names;
    std::ranges::transform(found, std::back_inserter(names), [](const auto& entry) { return entry.second; });
    return names;
}

void purge(Store& store, const std::string& name) {
    const State found = expect_repository(name, store.find(name)).state;
    finish_arriving(store, found);
    change_state(store, name, [&](State& next, Tenure& /*tenure*/, const Survey& /*found*/) {
        expect_unchanged(name, next, found);
        next.is_gone = true;
    });
    if (!sweep(store, name)) {
        log::warning("a node is away, so the data goes only at a later 'git maka gc'");
    }
}

Leftovers find_leftovers(Store& store) {
    const std::map<std::string, Record> records = store.records();
    Leftovers leftovers;
    for (const auto& [name, record] : records) {
        if (record.state.is_gone || !record.state.moved_to.empty()) {
            leftovers.leaving.push_back(name);
        }
    }
    // One that the catalog does not know is never a stray: it may be all that `recover` has.
    for (const auto& [node, names] :
         store.ask(store.node_names(), [](Node&one, const std::string&) { return one.repositories(); })
             .values) {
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

bool discard_stray(Store& store, const std::string& name, const std::string& node) {
    try {
        Tenure tenure(store, name);
        const Survey found = survey(store, name, tenure.record(), Goal::report);
        const bool is_spare = found.record == tenure.record() && !found.record.state.has_member(node) &&
                              found.count(Condition::current) == found.replicas.size();
        const bool is_gone = is_spare && discard_on(tenure, {node});
        tenure.release();
        return is_gone;
    } catch (const Error& error) {
        log::warning(concat("the old copy of ", quote(name), " stays on ", quote(node), ": ", error.what()));
        return false;
    }
}

} // namespace maka::store
