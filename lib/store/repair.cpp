#include "store/repair.h"

#include "platform/log.h"
#include "platform/text.h"
#include "store/history.h"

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

// A damaged replica comes last, but may still have the objects that another lacks: all that is copied is
// checked.
NodeNames sources_in(const Survey& found) {
    NodeNames sources = found.nodes_where(&Replica::is_usable);
    for (const Replica& replica : found.replicas) {
        if (replica.condition == Condition::damaged) {
            sources.push_back(replica.node);
        }
    }
    return sources;
}

// How far a replica is from a state.
struct Gap {
    bool is_rebuild;
    RefTable held;

    Gap(const ReplicaView& view, const State& state, bool rebuild)
        : is_rebuild(rebuild || !view.can_be_mended_to(state)),
          held(!is_rebuild && view.is_consistent() ? *view.refs : RefTable(state.hash, state.head)) {}
};

void clear_damage_mark(Tenure& tenure, const std::string& node) {
    if (Record record = tenure.record(); record.damaged.erase(node) > 0) {
        tenure.expect_decided(record);
    }
}

bool needs_repair(const Replica& replica) {
    return replica.condition == Condition::behind || replica.condition == Condition::damaged;
}

NodeNames repair_once(Store& store, const std::string& name, std::set<std::string>& suspects) {
    std::map<std::string, std::optional<RefTable>> preloaded;
    Survey found = survey(store, name, Goal::report);
    found.refs = find_refs(store, found);
    for (const Replica& replica : found.replicas) {
        if (found.usable() > 0 && needs_repair(replica)) {
            preloaded[replica.node] =
                preload(store, found, replica.node, replica.condition == Condition::damaged);
        }
    }

    Tenure tenure(store, name);
    found = survey_under(tenure, Goal::report);
    found.refs = find_refs(store, found);
    NodeNames repaired;
    for (Replica& replica : found.replicas) {
        if (found.refs && needs_repair(replica)) {
            const NodeNames failed = mend_from_peers(
                tenure, found, replica,
                {.rebuild = replica.condition == Condition::damaged, .preloaded = preloaded[replica.node]});
            suspects.insert(failed.begin(), failed.end());
            if (!replica.is_usable()) {
                log::warning(concat(quote(name), " on ", replica.node, ": ", replica.note));
                continue;
            }
            repaired.push_back(replica.node);
            clear_damage_mark(tenure, replica.node);
        }
    }
    tenure.release();
    return repaired;
}

} // namespace

std::optional<RefTable> find_refs(Store& store, const Survey& found) {
    const std::string& checksum = found.record.state.checksum;
    for (const Replica& replica : found.replicas) {
        // One that is behind may have the same refs by chance, but then a record could name any past state.
        const bool has_seen_it =
            replica.view.applied == found.record.state || replica.view.intent == found.record.state;
        if (has_seen_it &&
            (replica.view.checksum == checksum || replica.view.intended_checksum == checksum)) {
            const ReplicaView view = view_with_refs(store, found.name, replica.node);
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

Supplier supplier_at(Store& store, const std::string& name, const std::string& node) {
    return [&store, name, node](const Order& order) {
        return store.ask_one(node, [name, order](Node& source) { return source.collect(name, order); });
    };
}

bool restore_replica(Tenure& tenure, const std::string& node, const State& state, const RefTable& refs,
                     const Supplier& supplier, const Mending& how) {
    Store& store = tenure.store();
    const std::string& name = tenure.name();
    const ReplicaView view = settled_view(store, name, node);
    if (view.key_grants) {
        throw Error(Fault::not_granted, "that needs a key that its host does not restrict");
    }
    // With its state it has lost the fence that would refuse a holder whose lease has ended.
    if (!view.applied && !tenure.confirm()) {
        tenure.fail_for_lost_lease();
    }
    const Gap gap(view, state, how.rebuild);
    const RefTable& held = how.preloaded ? *how.preloaded : gap.held;
    const std::shared_ptr<const Cargo> cargo =
        supplier({new_tips(held.changes_to(refs)), held, how.effort == Effort::only_small});
    if (!cargo) {
        return false;
    }
    store.ask_one(node, [name, cargo, copy = Destination{state.identity, state.hash, gap.is_rebuild}](
                            Node& target) { return target.receive(name, copy, *cargo); });
    if (!carry_history(store, name, node,
                       {state, refs, how.witnesses, gap.is_rebuild,
                        gap.is_rebuild ? 0 : view.applied.value().generation,
                        how.effort == Effort::only_small})) {
        return false;
    }
    const Restoration restoration{tenure.token(), view.fingerprint(), state,   refs,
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

std::optional<RefTable> preload(Store& store, const Survey& found, const std::string& node, bool rebuild) {
    const State& state = found.record.state;
    try {
        const RefTable& refs = found.expect_refs();
        const Gap gap(settled_view(store, found.name, node), state, rebuild);
        const auto cargo = supplier_at(store, found.name, sources_in(found).at(0))(
            {new_tips(gap.held.changes_to(refs)), gap.held});
        store.ask_one(node,
                      [name = found.name, copy = Destination{state.identity, state.hash, gap.is_rebuild},
                       cargo](Node& target) { return target.receive(name, copy, *cargo); });
        return refs;
    } catch (const Error& error) {
        log::debug("preload", {{"node", node}, {"cause", error.what()}});
        return std::nullopt;
    }
}

NodeNames mend_from_peers(Tenure& tenure, const Survey& found, Replica& target, Mending how) {
    NodeNames suspects;
    NodeNames sources = sources_in(found);
    how.witnesses = sources;
    // If what was preloaded is not there after all, the same source deserves another try.
    if (how.preloaded && !sources.empty()) {
        sources.insert(sources.begin(), sources.front());
    }
    for (const std::string& source : sources) {
        try {
            if (restore_replica(tenure, target.node, found.record.state, found.expect_refs(),
                                supplier_at(tenure.store(), found.name, source), how)) {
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

Survey restore_quorum(Tenure& tenure) {
    Survey found = survey_under(tenure, Goal::write);
    // The nearest first, so that a long catch-up is made only if it is needed.
    const auto generation = [](const Replica& replica) {
        return replica.view.applied ? replica.view.applied->generation : 0;
    };
    std::ranges::stable_sort(found.replicas, std::greater(), generation);
    for (Replica& replica : found.replicas) {
        if (!found.refs || replica.condition != Condition::behind) {
            continue;
        }
        if (found.has_quorum()) {
            // A frozen disk is behind too, and answers every read.
            tenure.store().hurry(
                [&] { mend_from_peers(tenure, found, replica, {.effort = Effort::only_small}); });
        } else {
            mend_from_peers(tenure, found, replica, {});
        }
    }
    if (!found.refs || !found.has_quorum()) {
        found.fail_for_quorum(
            concat("needs ", found.record.state.majority(), " current replicas, and has ", found.usable()));
    }
    return found;
}

RepairReport repair(Store& store, const std::string& name, Scrutiny scrutiny) {
    RepairReport report{{}, survey(store, name, Goal::report)};
    const auto add = [&](const NodeNames& nodes) { report.repaired.insert(nodes.begin(), nodes.end()); };
    add(tidy_replicas(store, report.survey));
    if (!report.repaired.empty()) {
        report.survey = survey(store, name, Goal::report);
    }
    std::set<std::string> suspects;
    for (const Replica& replica : report.survey.replicas) {
        if (scrutiny == Scrutiny::every_object && replica.is_usable()) {
            suspects.insert(replica.node);
        }
    }
    if (report.survey.count(Condition::current) + report.survey.count(Condition::down) <
        report.survey.replicas.size()) {
        add(repair_once(store, name, suspects));
    } else if (suspects.empty()) {
        return report;
    }
    // A replica that turned out to be damaged is rebuilt too, from the copies that are good.
    const ObjectCheck check = check_objects_on(store, name, {suspects.begin(), suspects.end()});
    report.survey = survey(store, name, Goal::report);
    const auto is_good = [&](const Replica& replica) {
        return replica.is_usable() && !check.damage.contains(replica.node);
    };
    if (!check.damage.empty() && std::ranges::any_of(report.survey.replicas, is_good)) {
        mark_damage(store, name, check.damage);
        add(repair_once(store, name, suspects));
        report.survey = survey(store, name, Goal::report);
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

NodeNames refill(Store& store, const std::string& name, const RefTable& refs, const Supplier& supplier,
                 const std::set<std::string>& unsound) {
    Tenure tenure(store, name);
    const Survey found = survey_under(tenure, Goal::report);
    if (found.record.state.checksum != refs.checksum()) {
        throw Error(Fault::repository_replaced, concat(quote(name), " changed meanwhile"),
                    "run the command again");
    }
    NodeNames refilled;
    for (const Replica& replica : found.replicas) {
        if (needs_repair(replica) || unsound.contains(replica.node)) {
            restore_replica(tenure, replica.node, found.record.state, refs, supplier,
                            {.rebuild = true, .witnesses = sources_in(found)});
            clear_damage_mark(tenure, replica.node);
            refilled.push_back(replica.node);
        }
    }
    tenure.release();
    return refilled;
}

} // namespace maka::store
