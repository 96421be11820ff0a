#include "cli/store_gc.h"

#include "cli/subcommands.h"
#include "platform/text.h"
#include "store/life_cycle.h"

namespace maka::cli {
namespace {

using admission::Action;
using store::Compaction;
using store::Condition;

void pack_replica(store::Store& store, const std::string& name, const std::string& node,
                  const Compaction& how, Batch& batch) {
    const store::Compacted result = store.node(node)->upkeep().compact(name, how);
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

} // namespace

void pack_one(store::Store& store, const std::string& name, const Compaction& how, Batch& batch,
              const store::StoreHealth* scan) {
    for (const store::Replica& replica : survey(store, name, store::Goal::report).replicas) {
        try {
            if (replica.condition == Condition::down && (scan == nullptr || !scan->is_down(replica.node))) {
                throw Error(Fault::node_down, replica.note);
            }
            // What is not current is left as it is for `repair`: it may hold the only copy of something.
            if (replica.is_usable() || replica.condition == Condition::ahead) {
                pack_replica(store, name, replica.node, how, batch);
            }
        } catch (const Error& error) {
            batch.report_failure(name, Error(error.fault(),
                                             concat("on node ", quote(replica.node), ": ", error.what()),
                                             error.hint()));
        }
    }
}

void clear_leftovers(store::Store& store, Batch& batch) {
    const store::Leftovers leftovers = find_leftovers(store);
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

int gc(const Arguments& arguments) {
    StoreCommand command(R"(usage: git maka gc <store> [<repo>] [--prune [--keep-days <days>]]

Packs each repository, one replica at a time, while pushes go on. For a whole store it also finishes
renames, purges and moves that were cut off.)");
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
    batch.for_each("Packing", repository_names(store, command.repository()),
                   [&](const std::string& name) { pack_one(store, name, how, batch); });
    return batch.finish();
}

} // namespace maka::cli
