#include "store/salvage.h"

#include "platform/log.h"
#include "platform/text.h"
#include "store/cargo.h"
#include "store/integrity.h"
#include "store/snapshot_repository.h"

namespace maka::store {

NodeNames salvage(Store& store, const Survey& found, const git::Repository* outside,
                  std::optional<RefTable> refs, const std::set<std::string>& unsound) {
    refs = refs ? std::move(refs) : find_refs(store, found);
    if (!refs) {
        found.fail_for_quorum("has no replica with its refs");
    }
    const RefTable none(refs->hash(), refs->head());
    const SnapshotRepository pool =
        outside != nullptr ? SnapshotRepository(*outside, none) : SnapshotRepository(none);
    // It says nothing of what that replica holds.
    std::optional<Error> failure_to_look;
    for (auto replica = found.replicas.begin(); !is_complete(pool.repository(), refs->tips(), none);
         ++replica) {
        if (replica == found.replicas.end()) {
            if (found.count(Condition::down) > 0) {
                found.fail_for_quorum("has no whole replica on the nodes that are up");
            }
            if (failure_to_look) {
                throw Error(*failure_to_look);
            }
            throw Error(Fault::missing_object,
                        concat("some object of ", quote(found.name), " is whole on no replica",
                               outside != nullptr ? ", nor in that clone" : ""),
                        concat("in a clone that has it, run: git maka repair <store> ",
                               shell_word(found.name), " --from ."));
        }
        try {
            if (replica->view.applied && replica->view.applied->identity == found.record.state.identity) {
                deliver(*supplier_at(store, found.name, replica->node)(
                            {.wanted = {}, .held = none, .scope = Order::Scope::all_readable}),
                        pool.repository());
            }
        } catch (const Error& error) {
            log::warning(concat(quote(found.name), " on ", replica->node, ": ", error.what()));
            if (is_failure_to_check(error)) {
                failure_to_look = error;
            }
        }
    }
    transfer::Endpoint source(pool.repository());
    return refill(
        store, found.name, *refs, [&](const Order& order) { return collect_cargo(source, nullptr, order); },
        unsound);
}

} // namespace maka::store
