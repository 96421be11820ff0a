#include "cli/store/gc.h"

#include "cli/common/subcommands.h"
#include "platform/base/text.h"
#include "store/admin/rename_remove.h"
#include "store/commit/event_log.h"
#include "store/mend/pruning.h"

namespace maka::cli {
namespace {

using admission::Action;
using store::Compaction;
using store::Condition;

void pack_replica(store::Store& store, const std::string& name, const std::string& node,
                  const Compaction& how, Batch& batch) {
    // Only routine packing shows progress all along, so only that can be given up on a disk that hangs.
    const store::Compacted result =
        how.prune_after ? prune_replica(store, name, node, how)
        : how.depth == Compaction::Depth::routine
            ? store.ask_one(node,
                            [name, how](store::Node& opened) { return opened.admin().compact(name, how); })
            : store.node(node)->admin().compact(name, how);
    const bool has_work = result.loose_objects > 0 || result.packs > 1 || how.prune_after;
    if (!result.is_busy &&
        (how.depth == Compaction::Depth::routine ? result.bytes_after != result.bytes_before : has_work)) {
        batch.report(
            name, how.prune_after ? "pruned" : "packed",
            concat("on ", node, ", ", result.loose_objects, " loose object(s) and ", result.packs,
                   " pack(s), ",
                   how.prune_after ? concat(result.expired_entries, " expired journal entries, ") : "",
                   readable_size(result.bytes_before),
                   batch.is_dry_run() ? "" : " -> " + readable_size(result.bytes_after)),
            {{"node", node},
             {"loose_objects", result.loose_objects},
             {"packs", result.packs},
             {"expired_entries", result.expired_entries},
             {"bytes_before", result.bytes_before},
             {"bytes_after", result.bytes_after}});
    }
}

// Whether the repository has gone or moved since `states`.
bool has_moved_on(store::Store& store, const store::ReplicaStates& states) {
    const store::State now = store.find(states.name).value_or(store::Record()).state;
    return now.is_gone || now.identity != states.record.state.identity ||
           now.members != states.record.state.members;
}

// False if a replica has failed.
bool pack_replicas(store::Store& store, const store::ReplicaStates& states, const Compaction& how,
                   Batch& batch, const store::StoreHealth* scan) {
    bool is_done = true;
    for (const store::Replica& replica : states.replicas) {
        try {
            if (replica.condition == Condition::down && (scan == nullptr || !scan->is_down(replica.node))) {
                throw Error(Fault::node_down, replica.note, "run the command again once the node is back");
            }
            // What is not current is left as it is for `repair`: it may hold the only copy of something.
            if (replica.is_usable() || replica.condition == Condition::ahead ||
                (how.prune_after && batch.is_dry_run() && replica.condition == Condition::behind &&
                 replica.view.is_consistent())) {
                pack_replica(store, states.name, replica.node, how, batch);
            } else if (how.prune_after) {
                throw Error(
                    Fault::bad_request,
                    concat("it is ", name_of(replica.condition), ", so it was not pruned: ", replica.note),
                    "mend it, and prune again: git maka repair <store>");
            }
        } catch (const Error& error) {
            if (how.prune_after ||
                (error.fault() != Fault::repository_replaced && !has_moved_on(store, states))) {
                is_done = false;
                batch.report_failure(states.name,
                                     Error(error.fault(),
                                           concat("on node ", quote(replica.node), ": ", error.what()),
                                           error.hint()));
            }
        }
    }
    return is_done;
}

void prune_one(store::Store& store, const std::string& name, const Compaction& how, Batch& batch) {
    if (batch.is_dry_run()) {
        pack_replicas(store, read_replica_states(store, name, store::Goal::report), how, batch, nullptr);
        return;
    }
    // A watcher that has read the log before may copy it back.
    constexpr int most_tries = 3;
    for (int tries = 1;; ++tries) {
        const store::ReplicaStates states = begin_pruning(store, name);
        if (!pack_replicas(store, states, how, batch, nullptr) ||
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

void clear(store::Store& store, const store::Leftovers& leftovers, Batch& batch) {
    batch.for_each("Finishing", leftovers.leaving, [&](const std::string& name) {
        if (batch.is_dry_run() || finish_leaving(store, name)) {
            batch.report(name, "cleared", "what a rename or removal left");
        }
    });
    for (const auto& [name, node] : leftovers.strays) {
        if (batch.is_dry_run() || discard_stray(store, name, node)) {
            batch.report(name, "cleared", "the old copy on " + node, {{"node", node}});
        }
    }
}

// Old copies are not pruned, so each must go. One waits for every member to be current, as they now are.
void expect_no_old_copies(store::Store& store, const std::optional<std::string>& only, Batch& batch) {
    clear(store, find_leftovers(store, only), batch);
    const store::Leftovers left = find_leftovers(store, only);
    const auto fail = [&](const std::string& name, const std::string& problem) {
        batch.report_failure(name, Error(Fault::node_down, problem, "prune again once every node is up"));
    };
    for (const std::string& name : left.leaving) {
        fail(name, "what its rename or removal left was not pruned");
    }
    for (const auto& [name, node] : left.strays) {
        fail(name, concat("its old copy on node ", quote(node), " was not pruned"));
    }
    // A member's failure has been reported.
    for (const auto& [node, error] : batch.has_failure() ? decltype(left.unseen)() : left.unseen) {
        fail(node, concat("the node may have an old copy that was not pruned: ", error.what()));
    }
}

} // namespace

void pack_one(store::Store& store, const std::string& name, const Compaction& how, Batch& batch,
              const store::StoreHealth* scan) {
    const store::ReplicaStates states = read_replica_states(store, name, store::Goal::report);
    if (pack_replicas(store, states, how, batch, scan) && !batch.is_dry_run() &&
        !has_moved_on(store, states)) {
        if (const store::NodeNames nodes = mend_history(store, states); !nodes.empty()) {
            batch.report(name, "repaired", "the log on " + joined(nodes), {{"nodes", nodes}});
        }
    }
}

void clear_leftovers(store::Store& store, Batch& batch) {
    clear(store, find_leftovers(store), batch);
}

int gc(const Arguments& arguments) {
    StoreCommand command(R"(usage: git maka gc <store> [<repo>] [--prune [--keep-days <days>]]

Packs each repository, one replica at a time, while pushes go on. For a whole store it also finishes
renames, purges and moves that were cut off. With --prune it fails unless every copy is pruned.)");
    command
        .flag("prune", "drop old journal entries, and the objects that no ref, intent or kept entry reaches")
        .option("keep-days", "<days>", "with --prune: how long journal entries are kept (default 90)")
        .batch_flags(true);
    if (!command.parse(arguments, 1, 2)) {
        return 0;
    }
    if (command.has("keep-days") && !command.has("prune")) {
        throw UsageError("--keep-days needs --prune");
    }
    Batch batch(command);
    Compaction how{batch.is_dry_run() ? Compaction::Depth::look : Compaction::Depth::full};
    if (command.has("prune")) {
        how.prune_after =
            std::chrono::seconds(std::chrono::days(command.number("keep-days", 90, 0, 36'500))).count();
    }
    store::Store store = command.open(how.prune_after ? Action::remove : Action::write);
    if (!command.repository()) {
        clear_leftovers(store, batch);
    }
    batch.for_each("Packing", repository_names(store, command.repository()), [&](const std::string& name) {
        if (how.prune_after) {
            prune_one(store, name, how, batch);
        } else if (const auto record = store.find(name); record && !record->state.is_gone) {
            pack_one(store, name, how, batch);
        }
    });
    if (how.prune_after && !batch.is_dry_run()) {
        expect_no_old_copies(store, command.repository(), batch);
    }
    return batch.finish();
}

} // namespace maka::cli
