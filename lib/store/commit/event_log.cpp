#include "store/commit/event_log.h"

#include <algorithm>

#include "platform/base/log.h"
#include "platform/base/text.h"
#include "store/commit/catch_up.h"

namespace maka::store {
namespace {

using git::ObjectId;

// What the log names, apart from the tips of the refs.
git::IdSet overwritten_in(const std::vector<Event>& events, const RefTable& refs) {
    git::IdSet ids;
    for (const Event& event : events) {
        add_named(event.entry, ids);
    }
    erase_if(ids, [&](const ObjectId& id) { return id.hash() != refs.hash(); });
    for (const ObjectId& tip : refs.tips()) {
        ids.erase(tip);
    }
    return ids;
}

// Takes those that the node has, with all that they reach, out of `ids`, and returns them.
std::vector<ObjectId> take_held(Store& store, const std::string& name, const std::string& node,
                                const Destination& copy, const RefTable& refs, git::IdSet& ids) {
    if (ids.empty()) {
        return {};
    }
    std::vector<ObjectId> held =
        store.ask_one(node, [name, copy, refs, asked = std::vector(ids.begin(), ids.end())](Node& opened) {
            return opened.admin().find_complete(name, copy, asked, refs);
        });
    std::erase_if(held, [&](const ObjectId& id) { return ids.erase(id) == 0; });
    return held;
}

// A replica that is behind lacks some of what the record's refs reach, so it goes by its own.
std::vector<ObjectId> take_held_by_witness(Store& store, const std::string& name, const std::string& node,
                                           const State& state, git::IdSet& ids) {
    const ReplicaView view =
        store.ask_one(node, [name](Node& opened) { return opened.inspect(name, Detail::refs); });
    if (!view.applied || view.applied->identity != state.identity || view.applied->hash != state.hash) {
        return {};
    }
    return take_held(store, name, node, {state.identity, state.hash},
                     view.is_consistent() ? view.refs.value() : RefTable(state.hash, state.head), ids);
}

// False if the order was only for a small job, and this is not one.
bool copy_between(Store& store, const std::string& name, const std::string& from, const std::string& to,
                  const Destination& copy, const ObjectRequest& order) {
    if (order.wanted.empty()) {
        return true;
    }
    const auto object_set = store.ask_one(from, [=](Node& source) { return source.collect(name, order); });
    if (object_set) {
        store.ask_one(to, [=](Node& target) { return target.receive(name, copy, *object_set); });
    }
    return object_set != nullptr;
}

void warn_of_failure(const std::string& name, const std::string& between, const Error& error) {
    log::warning(
        concat("the history of ", quote(name), " could not be copied ", between, ": ", error.what()));
}

bool copy_commits(Store& store, const std::string& name, const std::string& node, const HistoryTransfer& job,
                  const std::vector<Event>& events) {
    const State& state = job.state;
    const Destination copy{state.identity, state.hash, job.is_rebuild};
    git::IdSet lacking = overwritten_in(events, job.refs);
    take_held(store, name, node, copy, job.refs, lacking);
    for (const std::string& witness : job.witnesses) {
        if (lacking.empty() || (witness == node && !job.is_rebuild)) {
            continue;
        }
        try {
            git::IdSet rest = lacking;
            const ObjectRequest order{take_held_by_witness(store, name, witness, state, rest), job.refs,
                                      job.only_if_small};
            if (!copy_between(store, name, witness, node, copy, order)) {
                return false;
            }
            lacking = std::move(rest);
        } catch (const Error& error) {
            warn_of_failure(name, concat("from ", witness, " to ", node), error);
        }
    }
    return true;
}

bool is_missed_by(const Event& event, const std::string& node) {
    return event.node.empty() && std::ranges::count(event.holders, node) == 0;
}

// The entries go first: by them a prune keeps the commits that follow, or sees that they have come back.
bool copy_events(Store& store, const std::string& name, const std::string& node, const HistoryTransfer& job,
                 const std::vector<Event>& events) {
    std::vector<JournalEntry> entries;
    for (const Event& event : events) {
        if (job.is_rebuild ? event.node.empty() : is_missed_by(event, node)) {
            entries.push_back(event.entry);
        }
    }
    try {
        if (!entries.empty()) {
            const Destination copy{job.state.identity, job.state.hash, job.is_rebuild};
            store.ask_one(node, [=](Node& target) {
                target.admin().extend_journal(name, copy, entries);
                return true;
            });
        }
        return copy_commits(store, name, node, job, events);
    } catch (const Error& error) {
        warn_of_failure(name, "to " + node, error);
        return true;
    }
}

NodeNames members_that_are_up(const ReplicaStates& states) {
    NodeNames nodes;
    for (const Replica& replica : states.replicas) {
        if (replica.condition != Condition::down) {
            nodes.insert(replica.is_usable() ? nodes.begin() : nodes.end(), replica.node);
        }
    }
    return nodes;
}

NodeNames heirs_of(const ReplicaStates& states, const std::string& leaving) {
    return states.nodes_where(
        [&](const Replica& replica) { return replica.is_usable() && replica.node != leaving; });
}

// By node: how many of the log's entries and commits it lacks.
std::map<std::string, std::size_t> gaps_in(Store& store, const ReplicaStates& states) {
    const State& state = states.record.state;
    const std::vector<Event> events =
        history_of(store, states.name, state, members_that_are_up(states), SIZE_MAX);
    const git::IdSet overwritten = overwritten_in(events, states.expect_refs());
    std::map<std::string, std::size_t> gaps;
    for (const std::string& node : heirs_of(states, {})) {
        git::IdSet lacking = overwritten;
        take_held(store, states.name, node, {state.identity, state.hash}, states.expect_refs(), lacking);
        const auto missed =
            std::ranges::count_if(events, [&](const Event& event) { return is_missed_by(event, node); });
        if (const std::size_t gap = lacking.size() + static_cast<std::size_t>(missed); gap > 0) {
            gaps[node] = gap;
        }
    }
    return gaps;
}

} // namespace

std::vector<Event> history_of(Store& store, const std::string& name, const State& state,
                              const NodeNames& nodes, std::size_t most) {
    // Some entries are not shown, so it reads more.
    const std::size_t most_read = std::min<std::size_t>(most, SIZE_MAX / 4) * 2 + 16;
    auto journals = store.ask(nodes, [name, most_read](Node& node, const std::string&) {
        return node.admin().journal(name, most_read);
    });
    if (journals.values.empty() && !journals.failures.empty()) {
        throw Error(journals.failures.begin()->second);
    }
    std::erase_if(journals.values,
                  [&](const auto& journal) { return !is_journal_of(state.identity, journal.second); });
    // A replica prepares only what follows a decided state, and is restored only to one.
    std::set<std::string> decided{state.transaction};
    decltype(place_in_history({})) horizon;
    for (const auto& [node, entries] : journals.values) {
        for (const JournalEntry& entry : entries) {
            decided.insert(entry.state.previous_transaction);
            if (entry.note.kind == horizon_kind) {
                horizon = std::max(horizon, place_in_history(entry));
            }
        }
    }
    std::vector<Event> events;
    std::map<std::string, std::size_t> positions;
    git::IdSet dropped;
    for (auto& [node, entries] : journals.values) {
        for (JournalEntry& entry : entries) {
            forget_in(entry, dropped);
            if (place_in_history(entry) <= horizon) {
                add_named(entry, dropped);
            } else if (concerns_one_replica(entry)) {
                events.push_back({std::move(entry), node});
            } else if (decided.contains(entry.state.transaction)) {
                const auto [position, is_new] = positions.try_emplace(entry.state.transaction, events.size());
                if (is_new) {
                    events.push_back({std::move(entry)});
                }
                events[position->second].holders.push_back(node);
            }
        }
    }
    std::ranges::stable_sort(events, std::greater(),
                             [](const Event& event) { return place_in_history(event.entry); });
    events.resize(std::min(events.size(), most));
    return events;
}

bool copy_history(Store& store, const std::string& name, const std::string& node,
                  const HistoryTransfer& job) {
    const std::uint64_t after = job.after_generation;
    if (after >= job.state.generation) {
        return true;
    }
    // Each transaction may be followed by a repair of every other replica.
    const std::size_t most =
        after == 0 ? SIZE_MAX : (job.state.generation - after) * job.state.members.size();
    std::vector<Event> events;
    try {
        events = history_of(store, name, job.state, job.witnesses, most);
    } catch (const Error& error) {
        warn_of_failure(name, "to " + node, error);
    }
    std::erase_if(events, [&](const Event& event) { return event.entry.state.generation <= after; });
    return copy_events(store, name, node, job, events);
}

void share_history(Store& store, const ReplicaStates& states, const std::string& leaving) {
    const HistoryTransfer job{states.record.state, states.expect_refs(), members_that_are_up(states)};
    const std::vector<Event> events = history_of(store, states.name, job.state, job.witnesses, SIZE_MAX);
    for (const std::string& node : heirs_of(states, leaving)) {
        copy_events(store, states.name, node, job, events);
    }
}

NodeNames mend_history(Store& store, ReplicaStates states) {
    states.refs = find_refs(store, states);
    if (!states.refs || gaps_in(store, states).empty()) {
        return {};
    }
    LeasedRepository leased(store, states.name);
    states = read_states_under(leased, Goal::write);
    const auto before = gaps_in(store, states);
    share_history(store, states);
    auto after = gaps_in(store, states);
    leased.release();
    NodeNames mended;
    for (const auto& [node, gap] : before) {
        if (after[node] < gap) {
            mended.push_back(node);
        }
    }
    return mended;
}

void rescue_history(Store& store, const ReplicaStates& states, const std::string& leaving) {
    const std::string& name = states.name;
    const State& state = states.record.state;
    const RefTable& refs = states.expect_refs();
    const Destination copy{state.identity, state.hash};
    const NodeNames heirs = heirs_of(states, leaving);
    git::IdSet lacking =
        overwritten_in(history_of(store, name, state, members_that_are_up(states), SIZE_MAX), refs);
    for (const std::string& node : heirs) {
        take_held(store, name, node, copy, refs, lacking);
    }
    if (lacking.empty()) {
        return;
    }
    try {
        const ObjectRequest order{take_held_by_witness(store, name, leaving, state, lacking), refs};
        for (const std::string& node : heirs) {
            copy_between(store, name, leaving, node, copy, order);
        }
    } catch (const Error& error) {
        throw Error(error.fault(),
                    concat("node ", quote(leaving), " may have the only copy of a commit that the log of ",
                           quote(name), " names: ", error.what()),
                    concat("mend what is named, and run the command again; if it is damage: ", repair_hint));
    }
}

} // namespace maka::store
