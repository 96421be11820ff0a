#include "store/admin/gc.h"

#include "platform/base/text.h"
#include "store/admin/rename_remove.h"
#include "store/commit/history_copy.h"
#include "store/mend/pruning.h"

namespace maka::store {
namespace {

void pack_replica(Store& store, const std::string& name, const std::string& node, const Compaction& how,
                  AdminJob& job) {
    // Only routine packing shows progress all along, so only that can be given up on a disk that hangs.
    const Compacted result =
        how.prune_after ? prune_replica(store, name, node, how)
        : how.depth == Compaction::Depth::routine
            ? store.ask_one(node, [name, how](Node& opened) { return opened.admin().compact(name, how); })
            : store.node(node)->admin().compact(name, how);
    const bool has_work = result.loose_objects > 0 || result.packs > 1 || how.prune_after;
    if (!result.is_busy &&
        (how.depth == Compaction::Depth::routine ? result.bytes_after != result.bytes_before : has_work)) {
        job.report(event::Packed{name, node, how, result});
    }
}

// Whether the repository has gone or moved since `states` were read.
bool has_moved_on(Store& store, const ReplicaStates& states) {
    const State now = store.find(states.name).value_or(Record()).state;
    return now.is_gone || now.identity != states.record.state.identity ||
           now.members != states.record.state.members;
}

enum class PackOutcome { all_done, replica_failed };

PackOutcome pack_replicas(Store& store, const ReplicaStates& states, const Compaction& how, AdminJob& job,
                          const StoreHealth* scan) {
    PackOutcome outcome = PackOutcome::all_done;
    for (const Replica& replica : states.replicas) {
        try {
            if (replica.condition == Condition::down && (scan == nullptr || !scan->is_down(replica.node))) {
                throw Error(Fault::node_down, replica.note, "run the command again once the node is back");
            }
            // What is not current is left as it is for `repair`: it may hold the only copy of something.
            if (replica.is_usable() || replica.condition == Condition::ahead ||
                (how.prune_after && job.is_dry_run() && replica.condition == Condition::behind &&
                 replica.view.is_consistent())) {
                pack_replica(store, states.name, replica.node, how, job);
            } else if (how.prune_after) {
                throw Error(
                    Fault::bad_request,
                    concat("it is ", name_of(replica.condition), ", so it was not pruned: ", replica.note),
                    "mend it, and prune again: git maka repair <store>");
            }
        } catch (const Error& error) {
            if (how.prune_after ||
                (error.fault() != Fault::repository_replaced && !has_moved_on(store, states))) {
                outcome = PackOutcome::replica_failed;
                job.fail(states.name,
                         Error(error.fault(), concat("on node ", quote(replica.node), ": ", error.what()),
                               error.hint()));
            }
        }
    }
    return outcome;
}

void prune_repository(Store& store, const std::string& name, const Compaction& how, AdminJob& job) {
    if (job.is_dry_run()) {
        pack_replicas(store, read_replica_states(store, name, Goal::report), how, job, nullptr);
        return;
    }
    // A watcher that read the log before the prune may copy the pruned entries back.
    constexpr int most_tries = 3;
    for (int tries = 1;; ++tries) {
        const ReplicaStates states = begin_pruning(store, name);
        if (pack_replicas(store, states, how, job, nullptr) == PackOutcome::replica_failed ||
            is_pruned(store, states, how.prune_after.value())) {
            return;
        }
        if (tries == most_tries) {
            throw Error(Fault::repository_replaced,
                        "it was moved or repaired again and again while it was being pruned",
                        "run the command again");
        }
    }
}

void clear_all(Store& store, const Leftovers& leftovers, AdminJob& job) {
    job.for_each(Phase::finishing, leftovers.leaving, [&](const std::string& name) {
        if (job.is_dry_run() || finish_leaving(store, name) == Removal::complete) {
            job.report(event::LeftoversCleared{name});
        }
    });
    for (const auto& [name, node] : leftovers.strays) {
        if (job.is_dry_run() || discard_stray(store, name, node) == Removal::complete) {
            job.report(event::OldCopyCleared{name, node});
        }
    }
}

// Old copies are not pruned, so each must be removed. That needs every member to be current, which pruning
// has just seen to.
void expect_no_old_copies(Store& store, const std::optional<std::string>& only, AdminJob& job) {
    clear_all(store, find_leftovers(store, only), job);
    const Leftovers left = find_leftovers(store, only);
    const auto fail = [&](const std::string& name, const std::string& problem) {
        job.fail(name, Error(Fault::node_down, problem, "prune again once every node is up"));
    };
    for (const std::string& name : left.leaving) {
        fail(name, "what its rename or removal left was not pruned");
    }
    for (const auto& [name, node] : left.strays) {
        fail(name, concat("its old copy on node ", quote(node), " was not pruned"));
    }
    // A node that could not be searched may have been reported already, as a member that failed.
    for (const auto& [node, error] : job.has_failure() ? decltype(left.unseen)() : left.unseen) {
        fail(node, concat("the node may have an old copy that was not pruned: ", error.what()));
    }
}

} // namespace

void pack_repository(Store& store, const std::string& name, const Compaction& how, AdminJob& job,
                     const StoreHealth* scan) {
    const ReplicaStates states = read_replica_states(store, name, Goal::report);
    if (pack_replicas(store, states, how, job, scan) == PackOutcome::all_done && !job.is_dry_run() &&
        !has_moved_on(store, states)) {
        if (const NodeNames nodes = mend_history(store, states); !nodes.empty()) {
            job.report(event::LogRepaired{name, nodes});
        }
    }
}

void clear_leftovers(Store& store, AdminJob& job) {
    clear_all(store, find_leftovers(store), job);
}

void collect_garbage(Store& store, const GcOptions& options, AdminJob& job) {
    const Compaction how{job.is_dry_run() ? Compaction::Depth::look : Compaction::Depth::full,
                         options.prune_after ? std::optional(options.prune_after->count()) : std::nullopt};
    if (!options.only) {
        clear_leftovers(store, job);
    }
    job.for_each(Phase::packing, repository_names(store, options.only), [&](const std::string& name) {
        if (how.prune_after) {
            prune_repository(store, name, how, job);
        } else if (const auto record = store.find(name); record && !record->state.is_gone) {
            pack_repository(store, name, how, job);
        }
    });
    if (how.prune_after && !job.is_dry_run()) {
        expect_no_old_copies(store, options.only, job);
    }
}

} // namespace maka::store
