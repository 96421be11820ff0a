#include "store/mend/salvage.h"

#include "platform/base/log.h"
#include "platform/base/text.h"
#include "store/mend/repair.h"
#include "store/objects/integrity.h"
#include "store/objects/object_set.h"
#include "store/objects/snapshot_repository.h"

namespace maka::store {

NodeNames salvage(Store& store, const ReplicaStates& states, const git::Repository* outside,
                  std::optional<RefTable> refs, const std::set<std::string>& unsound) {
    refs = refs ? std::move(refs) : find_refs(store, states);
    if (!refs) {
        states.fail_for_quorum("has no replica with its refs");
    }
    const RefTable none(refs->hash(), refs->head());
    const SnapshotRepository pool =
        outside != nullptr ? SnapshotRepository(*outside, none) : SnapshotRepository(none);
    // A replica that could not be read may still have the missing objects, so this error outranks theirs.
    std::optional<Error> failure_to_look;
    for (auto replica = states.replicas.begin(); !is_complete(pool.repository(), refs->tips(), none);
         ++replica) {
        if (replica == states.replicas.end()) {
            if (states.count(Condition::down) > 0) {
                states.fail_for_quorum("has no whole replica on the nodes that are up");
            }
            if (failure_to_look) {
                throw Error(*failure_to_look);
            }
            throw Error(Fault::missing_object,
                        concat("some object of ", quote(states.name), " is whole on no replica",
                               outside != nullptr ? ", nor in that clone" : ""),
                        concat("in a clone that has it, run: git maka repair <store> ",
                               shell_word(states.name), " --from ."));
        }
        try {
            if (replica->view.applied && replica->view.applied->identity == states.record.state.identity) {
                install_objects(
                    *objects_on(store, states.name, replica->node)(
                        {.wanted = {}, .held = none, .scope = ObjectRequest::Scope::all_readable}),
                    pool.repository());
            }
        } catch (const Error& error) {
            log::warning(concat(quote(states.name), " on ", replica->node, ": ", error.what()));
            if (is_failure_to_check(error)) {
                failure_to_look = error;
            }
        }
    }
    git::OpenRepository source(pool.repository());
    return refill(
        store, states.name, *refs,
        [&](const ObjectRequest& request) { return collect_objects(source, nullptr, request); }, unsound);
}

} // namespace maka::store
