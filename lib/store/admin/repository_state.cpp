#include "store/admin/repository_state.h"

#include "platform/base/text.h"
#include "store/commit/push.h"
#include "store/model/repository_rules.h"

namespace maka::store {

LaggingNodes set_head(Store& store, const std::string& name, const std::string& ref) {
    return change_state(store, name, [&](State& next, LeasedRepository&, const ReplicaStates& states) {
        if (const RefTable& refs = states.expect_refs();
            !refs.find(ref) && refs.snapshot().conflicts_with("refs/heads")) {
            throw Error(Fault::bad_request, concat(quote(states.name), " has no branch ", quote(ref)),
                        "push it first");
        }
        next.head = ref;
    });
}

LaggingNodes set_repository_policy(Store& store, const std::string& name, const std::string& key,
                                   const std::optional<std::string>& value) {
    return change_state(store, name, [&](State& next, LeasedRepository&, const ReplicaStates&) {
        set_policy(next.policy, key, value);
    });
}

platform::Exit run_under_lease(Store& store, const std::string& name, std::vector<std::string> arguments) {
    LeasedRepository leased(store, name);
    // An interrupted push is finished first, so that the program finds the replicas at rest.
    ReplicaStates states = read_replica_states(store, name, leased.record(), Goal::write);
    finish_pending(store, states);

    platform::Command child{std::move(arguments), platform::current_environment()};
    child.environment["MAKA_FENCING_TOKEN"] = leased.token().text();
    const platform::Exit exit = platform::run_while(child, [&] {
        ++store.progress();
        return leased.is_valid();
    });
    if (!leased.is_valid()) {
        throw Error(Fault::lease_lost,
                    concat("the lease on ", quote(name), " was lost while the command ran"),
                    "pushes may have come in between, so do not rely on what it did");
    }
    leased.release();
    return exit;
}

} // namespace maka::store
