#include "store/mend/verify.h"

#include "platform/base/log.h"
#include "platform/base/text.h"
#include "store/commit/majority_read.h"

namespace maka::store {
namespace {

// Git cannot check a replica whose refs are damaged, and those are marked anyway.
bool has_objects_to_check(const ReplicaStates& states, const Replica& replica) {
    const bool has_damaged_refs =
        states.is_settled && replica.condition == Condition::behind && !sound_state_of(replica.view);
    return replica.view.applied && replica.condition != Condition::damaged && !has_damaged_refs;
}

} // namespace

NodeNames tidy_replicas(Store& store, ReplicaStates& states) {
    constexpr std::size_t most_shown = 5;
    // A directory where a file should be fails every call but this one.
    const NodeNames nodes = states.nodes_where([](const Replica& replica) {
        return replica.condition != Condition::down || replica.fault == Fault::io_error;
    });
    auto answers = store.ask(
        nodes, [name = states.name](Node& node, const std::string&) { return node.admin().tidy(name); });
    for (const auto& [node, error] : answers.failures) {
        log::debug("tidy", {{"node", node}, {"cause", error.what()}});
        if (error.fault() == Fault::node_down) {
            *std::ranges::find(states.replicas, node, &Replica::node) = Replica::down(node, error);
        }
    }
    NodeNames tidied;
    for (auto& [node, files] : answers.values) {
        if (!files.empty()) {
            if (files.size() > most_shown) {
                files[most_shown - 1] = concat(files.size() - most_shown + 1, " more");
                files.resize(most_shown);
            }
            log::warning(concat(quote(states.name), " on ", node, " had stray or damaged files (",
                                joined(files), "); see .maka/strays on that node"));
            tidied.push_back(node);
        }
    }
    return tidied;
}

ObjectCheck check_objects_on(Store& store, const std::string& name, const NodeNames& nodes) {
    ObjectCheck check;
    for (const std::string& node : nodes) {
        try {
            if (std::optional<std::string> problem = store.node(node)->check_objects(name)) {
                check.damage[node] = std::move(*problem);
            }
        } catch (const Error& error) {
            check.failure = check.failure.value_or(error);
        }
    }
    return check;
}

std::map<std::string, std::string> mark_damage(Store& store, const std::string& name,
                                               std::map<std::string, std::string> damage) {
    LeasedRepository leased(store, name);
    for (const Replica& replica : read_states_under(leased, Goal::report).replicas) {
        const ReplicaView& view = replica.view;
        if (replica.condition == Condition::behind &&
            (view.problem ||
             (view.applied && !view.is_consistent() && !store.ask_one(replica.node, [name](Node& node) {
                 return is_sound_after_settling(node, name);
             })))) {
            damage.emplace(replica.node, replica.note);
        }
    }
    Record record = leased.record();
    for (const auto& [node, problem] : damage) {
        if (record.state.has_member(node)) {
            record.damaged.insert(node);
        }
    }
    if (record != leased.record()) {
        leased.expect_decided(record);
    }
    leased.release();
    return damage;
}

ReplicaStates verify(Store& store, const std::string& name, VerifyDepth depth) {
    const bool checks_objects = depth == VerifyDepth::objects;
    ReplicaStates states = read_replica_states(store, name, Goal::report);
    // Git heeds stray files, and some would hide damage from it.
    if (checks_objects && !tidy_replicas(store, states).empty()) {
        states = read_replica_states(store, name, Goal::report);
    }
    const NodeNames with_objects = states.nodes_where(
        [&](const Replica& replica) { return checks_objects && has_objects_to_check(states, replica); });
    ObjectCheck check = check_objects_on(store, name, with_objects);
    if (!check.damage.empty() || states.count(Condition::behind) > 0) {
        const auto damage = mark_damage(store, name, std::move(check.damage));
        states = read_replica_states(store, name, Goal::report);
        for (Replica& replica : states.replicas) {
            if (damage.contains(replica.node)) {
                replica.note = damage.at(replica.node);
            }
        }
    }
    if (check.failure) {
        throw Error(*check.failure);
    }
    return states;
}

} // namespace maka::store
