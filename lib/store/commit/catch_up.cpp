#include "store/commit/catch_up.h"

#include "platform/base/log.h"
#include "platform/base/text.h"

#include <algorithm>

namespace maka::store {
namespace {

ReplicaView view_with_refs(Store& store, const std::string& name, const std::string& node) {
    return store.ask_one(node, [name](Node& opened) { return opened.inspect(name, Detail::refs); });
}

ReplicaView settled_view(Store& store, const std::string& name, const std::string& node) {
    return store.ask_one(node, [name](Node& opened) {
        ReplicaView view = opened.inspect(name, Detail::refs);
        if (view.intent && !view.is_consistent() && is_sound_after_settling(opened, name)) {
            view = opened.inspect(name, Detail::refs);
        }
        return view;
    });
}

// How far a replica is from a state.
struct Gap {
    bool is_rebuild;
    RefTable held;

    Gap(const ReplicaView& view, const State& state, Rebuild rebuild)
        : is_rebuild(rebuild == Rebuild::always || !view.can_be_mended_to(state)),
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
        // A replica that is behind may have the same refs by chance, but then a record could name any past
        // state.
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
    return [&store, name, node](const ObjectRequest& request) {
        return store.ask_one(node, [name, request](Node& source) { return source.collect(name, request); });
    };
}

CatchUp restore_replica(LeasedRepository& leased, const std::string& node, const State& state,
                        const RefTable& refs, const ObjectSource& object_source, const RepairOptions& how) {
    Store& store = leased.store();
    const std::string& name = leased.name();
    const ReplicaView view = settled_view(store, name, node);
    if (view.key_grants) {
        throw Error(Fault::not_granted, "that needs a key that its host does not restrict");
    }
    // A replica with no state has also lost the fence that would refuse a holder whose lease has ended.
    if (!view.applied && !leased.confirm()) {
        leased.fail_for_lost_lease();
    }
    const Gap gap(view, state, how.rebuild);
    const RefTable& held = how.preloaded ? *how.preloaded : gap.held;
    const std::shared_ptr<const ObjectSet> objects =
        object_source({new_tips(held.changes_to(refs)), held, how.limit == CatchUpLimit::only_small});
    if (!objects) {
        return CatchUp::too_large;
    }
    store.ask_one(node, [name, objects, copy = Destination{state.identity, state.hash, gap.is_rebuild}](
                            Node& target) { return target.receive(name, copy, *objects); });
    if (copy_history(store, name, node,
                     {state, refs, how.witnesses, gap.is_rebuild,
                      gap.is_rebuild ? 0 : view.applied.value().generation, how.limit}) ==
        CatchUp::too_large) {
        return CatchUp::too_large;
    }
    const RestoreRequest request{leased.token(), view.fingerprint(), state,   refs,
                                 gap.is_rebuild, store.author(),     how.kind};
    const Reply reply =
        store.ask_one(node, [name, request](Node& target) { return target.restore(name, request); });
    if (reply.kind != Reply::Kind::done) {
        throw Error(reply.kind == Reply::Kind::fenced       ? Fault::lease_lost
                    : reply.kind == Reply::Kind::incomplete ? Fault::missing_object
                                                            : Fault::io_error,
                    reply.detail);
    }
    return CatchUp::done;
}

std::optional<RefTable> preload(Store& store, const ReplicaStates& states, const std::string& node,
                                Rebuild rebuild) {
    const State& state = states.record.state;
    try {
        const RefTable& refs = states.expect_refs();
        const Gap gap(settled_view(store, states.name, node), state, rebuild);
        const auto objects = objects_on(store, states.name, sources_in(states).at(0))(
            {new_tips(gap.held.changes_to(refs)), gap.held});
        store.ask_one(node,
                      [name = states.name, copy = Destination{state.identity, state.hash, gap.is_rebuild},
                       objects](Node& target) { return target.receive(name, copy, *objects); });
        return refs;
    } catch (const Error& error) {
        log::debug("preload", {{"node", node}, {"cause", error.what()}});
        return std::nullopt;
    }
}

std::optional<Restored> restore_from_any(LeasedRepository& leased, const std::string& node,
                                         const State& state, const RefTable& refs, NodeNames sources,
                                         RepairOptions how, const SourceFailure& on_failure) {
    how.witnesses = sources;
    // If what was preloaded is not there after all, the same source deserves another try.
    if (how.preloaded && !sources.empty()) {
        sources.insert(sources.begin(), sources.front());
    }
    for (const std::string& source : sources) {
        try {
            return Restored{source, restore_replica(leased, node, state, refs,
                                                    objects_on(leased.store(), leased.name(), source), how)};
        } catch (const Error& error) {
            on_failure(source, error);
        }
        how.preloaded.reset();
    }
    return std::nullopt;
}

NodeNames mend_from_peers(LeasedRepository& leased, const ReplicaStates& states, Replica& target,
                          RepairOptions how) {
    NodeNames suspects;
    const auto note_failure = [&](const std::string& source, const Error& error) {
        target.note = concat("its repair from ", source, " failed: ", error.what());
        if (is_fault_of_source(error)) {
            suspects.push_back(source);
            // The missing objects may be ones that were not sent because the target seemed to have them.
            if (target.view.is_consistent()) {
                suspects.push_back(target.node);
            }
        }
    };
    const std::optional<Restored> restored =
        restore_from_any(leased, target.node, states.record.state, states.expect_refs(), sources_in(states),
                         std::move(how), note_failure);
    if (restored && restored->outcome == CatchUp::done) {
        log::debug("repair", {{"node", target.node}, {"source", restored->source}});
        target = {target.node, Condition::current};
    }
    return suspects;
}

ReplicaStates restore_quorum(LeasedRepository& leased) {
    ReplicaStates states = read_states_under(leased, Goal::write);
    // The replicas that lack least come first, so that a long catch-up is made only if it is needed.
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
                [&] { mend_from_peers(leased, states, replica, {.limit = CatchUpLimit::only_small}); });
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
