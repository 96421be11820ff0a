#include "store/commit/catch_up.h"

#include "platform/base/log.h"
#include "platform/base/text.h"
#include "store/commit/event_log.h"

#include <algorithm>

namespace maka::store {
namespace {

ReplicaView view_with_refs(Store& store, const std::string& name, const std::string& node) {
    return store.ask_one(node, [name](Node& opened) { return opened.inspect(name, Detail::refs); });
}

ReplicaView settled_view(Store& store, const std::string& name, const std::string& node) {
    return store.ask_one(node, [name](Node& opened) {
        ReplicaView view = opened.inspect(name, Detail::refs);
        if (view.intent && !view.is_consistent() && settle(opened, name)) {
            view = opened.inspect(name, Detail::refs);
        }
        return view;
    });
}

// How far a replica is from a state.
struct Gap {
    bool is_rebuild;
    RefTable held;

    Gap(const ReplicaView& view, const State& state, bool rebuild)
        : is_rebuild(rebuild || !view.can_be_mended_to(state)),
          held(!is_rebuild && view.is_consistent() ? *view.refs : RefTable(state.hash, state.head)) {}
};

} // namespace

NodeNames sources_in(const ReplicaStates& states) {
    NodeNames sources = states.nodes_where(&Replica::is_usable);
    for (const Replica& replica : states.replicas) {
        if (replica.condition == Condition::damaged) {
            sources.push_back(replica.node);
        }
    }
    return sources;
}

std::optional<RefTable> find_refs(Store& store, const ReplicaStates& states) {
    const std::string& checksum = states.record.state.checksum;
    for (const Replica& replica : states.replicas) {
        // One that is behind may have the same refs by chance, but then a record could name any past state.
        const bool has_seen_it =
            replica.view.applied == states.record.state || replica.view.intent == states.record.state;
        if (has_seen_it &&
            (replica.view.checksum == checksum || replica.view.intended_checksum == checksum)) {
            const ReplicaView view = view_with_refs(store, states.name, replica.node);
            if (view.checksum == checksum || view.intended_checksum == checksum) {
                return view.checksum == checksum ? view.refs : view.intended_refs;
            }
        }
    }
    return std::nullopt;
}

bool is_fault_of_source(const Error& error) {
    return error.fault() == Fault::damaged_object || error.fault() == Fault::missing_object ||
           error.fault() == Fault::git_failed;
}

ObjectSource objects_on(Store& store, const std::string& name, const std::string& node) {
    return [&store, name, node](const ObjectRequest& order) {
        return store.ask_one(node, [name, order](Node& source) { return source.collect(name, order); });
    };
}

bool restore_replica(LeasedRepository& leased, const std::string& node, const State& state,
                     const RefTable& refs, const ObjectSource& object_source, const RepairOptions& how) {
    Store& store = leased.store();
    const std::string& name = leased.name();
    const ReplicaView view = settled_view(store, name, node);
    if (view.key_grants) {
        throw Error(Fault::not_granted, "that needs a key that its host does not restrict");
    }
    // With its state it has lost the fence that would refuse a holder whose lease has ended.
    if (!view.applied && !leased.confirm()) {
        leased.fail_for_lost_lease();
    }
    const Gap gap(view, state, how.rebuild);
    const RefTable& held = how.preloaded ? *how.preloaded : gap.held;
    const std::shared_ptr<const ObjectSet> object_set =
        object_source({new_tips(held.changes_to(refs)), held, how.effort == CatchUpLimit::only_small});
    if (!object_set) {
        return false;
    }
    store.ask_one(node, [name, object_set, copy = Destination{state.identity, state.hash, gap.is_rebuild}](
                            Node& target) { return target.receive(name, copy, *object_set); });
    if (!copy_history(store, name, node,
                      {state, refs, how.witnesses, gap.is_rebuild,
                       gap.is_rebuild ? 0 : view.applied.value().generation,
                       how.effort == CatchUpLimit::only_small})) {
        return false;
    }
    const RestoreRequest restoration{leased.token(), view.fingerprint(), state,   refs,
                                     gap.is_rebuild, store.author(),     how.kind};
    const Reply reply =
        store.ask_one(node, [name, restoration](Node& target) { return target.restore(name, restoration); });
    if (reply.kind != Reply::Kind::done) {
        throw Error(reply.kind == Reply::Kind::fenced       ? Fault::lease_lost
                    : reply.kind == Reply::Kind::incomplete ? Fault::missing_object
                                                            : Fault::io_error,
                    reply.detail);
    }
    return true;
}

std::optional<RefTable> preload(Store& store, const ReplicaStates& states, const std::string& node,
                                bool rebuild) {
    const State& state = states.record.state;
    try {
        const RefTable& refs = states.expect_refs();
        const Gap gap(settled_view(store, states.name, node), state, rebuild);
        const auto object_set = objects_on(store, states.name, sources_in(states).at(0))(
            {new_tips(gap.held.changes_to(refs)), gap.held});
        store.ask_one(node,
                      [name = states.name, copy = Destination{state.identity, state.hash, gap.is_rebuild},
                       object_set](Node& target) { return target.receive(name, copy, *object_set); });
        return refs;
    } catch (const Error& error) {
        log::debug("preload", {{"node", node}, {"cause", error.what()}});
        return std::nullopt;
    }
}

NodeNames mend_from_peers(LeasedRepository& leased, const ReplicaStates& states, Replica& target,
                          RepairOptions how) {
    NodeNames suspects;
    NodeNames sources = sources_in(states);
    how.witnesses = sources;
    // If what was preloaded is not there after all, the same source deserves another try.
    if (how.preloaded && !sources.empty()) {
        sources.insert(sources.begin(), sources.front());
    }
    for (const std::string& source : sources) {
        try {
            if (restore_replica(leased, target.node, states.record.state, states.expect_refs(),
                                objects_on(leased.store(), states.name, source), how)) {
                log::debug("repair", {{"node", target.node}, {"source", source}});
                target = {target.node, Condition::current};
            }
            break;
        } catch (const Error& error) {
            target.note = concat("its repair from ", source, " failed: ", error.what());
            if (is_fault_of_source(error)) {
                suspects.push_back(source);
                // The objects that were left out, since it seemed to have them, may be the missing ones.
                if (target.view.is_consistent()) {
                    suspects.push_back(target.node);
                }
            }
        }
        how.preloaded.reset();
    }
    return suspects;
}

ReplicaStates restore_quorum(LeasedRepository& leased) {
    ReplicaStates states = read_states_under(leased, Goal::write);
    // The nearest first, so that a long catch-up is made only if it is needed.
    const auto generation = [](const Replica& replica) {
        return replica.view.applied ? replica.view.applied->generation : 0;
    };
    std::ranges::stable_sort(states.replicas, std::greater(), generation);
    for (Replica& replica : states.replicas) {
        if (!states.refs || replica.condition != Condition::behind) {
            continue;
        }
        if (states.has_quorum()) {
            // A frozen disk is behind too, and answers every read.
            leased.store().hurry(
                [&] { mend_from_peers(leased, states, replica, {.effort = CatchUpLimit::only_small}); });
        } else {
            mend_from_peers(leased, states, replica, {});
        }
    }
    if (!states.refs || !states.has_quorum()) {
        states.fail_for_quorum(
            concat("needs ", states.record.state.majority(), " current replicas, and has ", states.usable()));
    }
    return states;
}

} // namespace maka::store
