#include "store/commit/object_delivery.h"

#include <algorithm>

namespace maka::store {

bool may_vote(const Replica& replica) {
    return replica.condition != Condition::down && replica.condition != Condition::damaged;
}

Delivery send_objects(Store& store, ReplicaStates& states, const std::vector<git::ObjectId>& tips,
                      const ObjectSource& source) {
    if (tips.empty()) {
        return {states.nodes_where(may_vote)};
    }
    const State& state = states.record.state;
    const std::shared_ptr<const ObjectSet> object_set = source({tips, states.expect_refs()});
    const auto send = [name = states.name, destination = Destination{state.identity, state.hash},
                       object_set](Node& node, const std::string&) {
        return node.receive(name, destination, *object_set);
    };
    const Enough<Receipt> enough{
        .suffice = [&](const NodeNames& voters) { return voters.size() >= state.majority(); }};
    Answers<Receipt> answers = store.ask(states.nodes_where(may_vote), send, enough);
    // Pruning takes away the temporary files of a transfer that is under way.
    const auto has_io_error = [](const auto& failure) { return failure.second.fault() == Fault::io_error; };
    if (answers.values.size() < state.majority() && std::ranges::any_of(answers.failures, has_io_error)) {
        answers = store.ask(states.nodes_where(may_vote), send, enough);
    }
    for (Replica& replica : states.replicas) {
        if (const auto failure = answers.failures.find(replica.node); failure != answers.failures.end()) {
            const Fault fault = failure->second.fault();
            // The client's objects are at fault, unless most replicas could take them.
            if ((fault == Fault::damaged_object || fault == Fault::missing_object) &&
                answers.values.size() < state.majority()) {
                throw Error(failure->second);
            }
            replica = Replica::down(replica.node, failure->second);
        }
    }
    if (answers.values.size() < state.majority()) {
        states.fail_for_quorum("could not take the objects on a majority of its replicas");
    }
    return {states.nodes_where(may_vote), std::move(answers.values)};
}

} // namespace maka::store
