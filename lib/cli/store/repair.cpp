// The subcommand that brings a store's replicas back to current.

#include "cli/common/subcommands.h"
#include "cli/store/batch.h"
#include "store/admin/repair_store.h"

namespace maka::cli {

int repair(const Arguments& arguments) {
    StoreCommand command(R"(usage: git maka repair <store> [<repo> [--from <path>]]

Brings replicas that are behind or damaged back to current, while pushes go on. It fails if any is left out.)");
    command.option("from", "<path>",
                   "check every object, and take those that no replica has whole from this clone");
    if (!command.batch_flags().dry_run_flag().parse(arguments, 1, 2)) {
        return 0;
    }
    if (command.has("from") && !command.repository()) {
        throw UsageError("--from needs a repository's name");
    }
    const admission::StorePlace place = command.admit(admission::Action::write);
    store::Store store = store::open_store(place, command.config());
    std::optional<git::Repository> outside;
    if (command.has("from")) {
        outside = command.admit_source("from").redeem(admission::Purpose::read);
    }
    Batch batch(command);
    repair_store(place, store, command.repository(), outside ? &*outside : nullptr, batch.job());
    return batch.finish();
}

} // namespace maka::cli
