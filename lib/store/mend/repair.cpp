#include "store/mend/repair.h"

#include "platform/base/log.h"
#include "platform/base/text.h"

#include <algorithm>

namespace maka::store {
namespace {

void clear_damage_mark(LeasedRepository& leased, const std::string& node) {
    if (Record record = leased.record(); record.damaged.erase(node) > 0) {
        leased.expect_decided(record);
    }
}

bool needs_repair(const Replica& replica) {
    return replica.condition == Condition::behind || replica.condition == Condition::damaged;
}

// A repair overwrites no object, so a damaged replica needs a new copy.
Rebuild rebuild_for(const Replica& replica) {
    return replica.condition == Condition::damaged ? Rebuild::always : Rebuild::if_needed;
}

NodeNames repair_once(Store& store, const std::string& name, std::set<std::string>& suspects) {
    std::map<std::string, std::optional<RefTable>> preloaded;
    ReplicaStates states = read_replica_states(store, name, Goal::report);
    states.refs = find_refs(store, states);
    for (const Replica& replica : states.replicas) {
        if (states.usable() > 0 && needs_repair(replica)) {
            preloaded[replica.node] = preload(store, states, replica.node, rebuild_for(replica));
        }
    }

    LeasedRepository leased(store, name);
    states = read_states_under(leased, Goal::report);
    states.refs = find_refs(store, states);
    NodeNames repaired;
    for (Replica& replica : states.replicas) {
        if (states.refs && needs_repair(replica)) {
            const NodeNames failed =
                mend_from_peers(leased, states, replica,
                                {.rebuild = rebuild_for(replica), .preloaded = preloaded[replica.node]});
            suspects.insert(failed.begin(), failed.end());
            if (!replica.is_usable()) {
                log::warning(concat(quote(name), " on ", replica.node, ": ", replica.note));
                continue;
            }
            repaired.push_back(replica.node);
            clear_damage_mark(leased, replica.node);
        }
    }
    leased.release();
    return repaired;
}

} // namespace

RepairReport repair(Store& store, const std::string& name, Scrutiny scrutiny) {
    RepairReport report{{}, read_replica_states(store, name, Goal::report)};
    const auto add = [&](const NodeNames& nodes) { report.repaired.insert(nodes.begin(), nodes.end()); };
    add(tidy_replicas(store, report.states));
    if (!report.repaired.empty()) {
        report.states = read_replica_states(store, name, Goal::report);
    }
    std::set<std::string> suspects;
    for (const Replica& replica : report.states.replicas) {
        if (scrutiny == Scrutiny::every_object && replica.is_usable()) {
            suspects.insert(replica.node);
        }
    }
    if (report.states.count(Condition::current) + report.states.count(Condition::down) <
        report.states.replicas.size()) {
        add(repair_once(store, name, suspects));
    } else if (suspects.empty()) {
        return report;
    }
    // A replica that turned out to be damaged is rebuilt too, from the copies that are good.
    const ObjectCheck check = check_objects_on(store, name, {suspects.begin(), suspects.end()});
    report.states = read_replica_states(store, name, Goal::report);
    const auto is_good = [&](const Replica& replica) {
        return replica.is_usable() && !check.damage.contains(replica.node);
    };
    if (!check.damage.empty() && std::ranges::any_of(report.states.replicas, is_good)) {
        mark_damage(store, name, check.damage);
        add(repair_once(store, name, suspects));
        report.states = read_replica_states(store, name, Goal::report);
    } else {
        for (const auto& [node, problem] : check.damage) {
            report.unsound.insert(node);
        }
    }
    if (check.failure) {
        throw Error(*check.failure);
    }
    return report;
}

NodeNames refill(Store& store, const std::string& name, const RefTable& refs,
                 const ObjectSource& object_source, const std::set<std::string>& unsound) {
    LeasedRepository leased(store, name);
    const ReplicaStates states = read_states_under(leased, Goal::report);
    if (states.record.state.checksum != refs.checksum()) {
        throw Error(Fault::repository_replaced, concat(quote(name), " changed meanwhile"),
                    "run the command again");
    }
    NodeNames refilled;
    for (const Replica& replica : states.replicas) {
        if (needs_repair(replica) || unsound.contains(replica.node)) {
            restore_replica(leased, replica.node, states.record.state, refs, object_source,
                            {.rebuild = Rebuild::always, .witnesses = sources_in(states)});
            clear_damage_mark(leased, replica.node);
            refilled.push_back(replica.node);
        }
    }
    leased.release();
    return refilled;
}

} // namespace maka::store
