// The subcommand that packs and prunes a store.

#include "store/admin/gc.h"
#include "cli/common/subcommands.h"
#include "cli/store/batch.h"

namespace maka::cli {

int gc(const Arguments& arguments) {
    StoreCommand command(R"(usage: git maka gc <store> [<repo>] [--prune [--keep-days <days>]]

Packs each repository, one replica at a time, while pushes go on. For a whole store it also finishes
renames, purges and moves that were cut off. With --prune it fails unless every copy is pruned.)");
    command
        .flag("prune", "drop old journal entries, and the objects that no ref, intent or kept entry reaches")
        .option("keep-days", "<days>", "with --prune: how long journal entries are kept (default 90)")
        .batch_flags()
        .dry_run_flag();
    if (!command.parse(arguments, 1, 2)) {
        return 0;
    }
    if (command.has("keep-days") && !command.has("prune")) {
        throw UsageError("--keep-days needs --prune");
    }
    Batch batch(command);
    store::GcOptions options;
    if (command.has("prune")) {
        options.prune_after = std::chrono::days(command.number("keep-days", 90, 0, 36'500));
    }
    store::Store store =
        command.open(options.prune_after ? admission::Action::remove : admission::Action::write);
    options.only = command.repository();
    collect_garbage(store, options, batch.job());
    return batch.finish();
}

} // namespace maka::cli
