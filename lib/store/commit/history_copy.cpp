#include "store/commit/history_copy.h"

#include "platform/base/log.h"
#include "platform/base/text.h"
#include "store/commit/catch_up.h"
#include "store/commit/event_log.h"

#include <algorithm>

namespace maka::store {
namespace {

using git::ObjectId;

// The objects that the log names, apart from the tips of the refs.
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

// Removes from `ids`, and returns, those that the node has together with every object that they reach.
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

// Like `take_held`, but trusts the node's own refs: a replica that is behind lacks some of what the record's
// reach.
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

CatchUp copy_between(Store& store, const std::string& name, const std::string& from, const std::string& to,
                     const Destination& copy, const ObjectRequest& request) {
    if (request.wanted.empty()) {
        return CatchUp::done;
    }
    const auto objects = store.ask_one(from, [=](Node& source) { return source.collect(name, request); });
    if (objects) {
        store.ask_one(to, [=](Node& target) { return target.receive(name, copy, *objects); });
    }
    return objects ? CatchUp::done : CatchUp::too_large;
}

void warn_of_failure(const std::string& name, const std::string& between, const Error& error) {
    log::warning(
        concat("the history of ", quote(name), " could not be copied ", between, ": ", error.what()));
}

CatchUp copy_commits(Store& store, const std::string& name, const std::string& node,
                     const HistoryTransfer& job, const std::vector<Event>& events) {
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
            const ObjectRequest request{take_held_by_witness(store, name, witness, state, rest), job.refs,
                                        job.limit == CatchUpLimit::only_small};
            if (copy_between(store, name, witness, node, copy, request) == CatchUp::too_large) {
                return CatchUp::too_large;
            }
            lacking = std::move(rest);
        } catch (const Error& error) {
            warn_of_failure(name, concat("from ", witness, " to ", node), error);
        }
    }
    return CatchUp::done;
}

bool is_missed_by(const Event& event, const std::string& node) {
    return !event.node && std::ranges::count(event.holders, node) == 0;
}

// The entries are copied before their commits, so that a prune which runs meanwhile keeps those commits, or
// sees that pruned entries have come back.
CatchUp copy_events(Store& store, const std::string& name, const std::string& node,
                    const HistoryTransfer& job, const std::vector<Event>& events) {
    std::vector<JournalEntry> entries;
    for (const Event& event : events) {
        if (job.is_rebuild ? !event.node : is_missed_by(event, node)) {
            entries.push_back(event.entry);
        }
    }
    try {
        if (!entries.empty()) {
            const Destination copy{job.state.identity, job.state.hash, job.is_rebuild};
            store.ask_one(node, [=](Node& target) { target.admin().extend_journal(name, copy, entries); });
        }
        return copy_commits(store, name, node, job, events);
    } catch (const Error& error) {
        warn_of_failure(name, "to " + node, error);
        return CatchUp::done;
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

NodeNames usable_except(const ReplicaStates& states, const std::optional<std::string>& leaving) {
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
    for (const std::string& node : usable_except(states, std::nullopt)) {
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

CatchUp copy_history(Store& store, const std::string& name, const std::string& node,
                     const HistoryTransfer& job) {
    const std::uint64_t after = job.after_generation;
    if (after >= job.state.generation) {
        return CatchUp::done;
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

void share_history(Store& store, const ReplicaStates& states, const std::optional<std::string>& leaving) {
    const HistoryTransfer job{states.record.state, states.expect_refs(), members_that_are_up(states)};
    const std::vector<Event> events = history_of(store, states.name, job.state, job.witnesses, SIZE_MAX);
    for (const std::string& node : usable_except(states, leaving)) {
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
    const NodeNames staying = usable_except(states, leaving);
    git::IdSet lacking =
        overwritten_in(history_of(store, name, state, members_that_are_up(states), SIZE_MAX), refs);
    for (const std::string& node : staying) {
        take_held(store, name, node, copy, refs, lacking);
    }
    if (lacking.empty()) {
        return;
    }
    try {
        const ObjectRequest request{take_held_by_witness(store, name, leaving, state, lacking), refs};
        for (const std::string& node : staying) {
            copy_between(store, name, leaving, node, copy, request);
        }
    } catch (const Error& error) {
        throw Error(error.fault(),
                    concat("node ", quote(leaving), " may have the only copy of a commit that the log of ",
                           quote(name), " names: ", error.what()),
                    concat("mend what is named, and run the command again; if it is damage: ", repair_hint));
    }
}

} // namespace maka::store
