// The subcommands that write a store to Git bundles, and read them back.

#include "store/admin/backup.h"
#include "cli/common/subcommands.h"
#include "cli/store/batch.h"
#include "platform/base/filesystem.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "store/model/names.h"

namespace maka::cli {
namespace {

std::string backup_directory(const StoreCommand& command) {
    const std::string& typed = command.operands()[1];
    if (typed.empty() || (platform::exists(typed) && !platform::is_directory(typed))) {
        throw Error(Fault::bad_request, concat(quote(typed), " is not a directory"));
    }
    return platform::normal_path(typed);
}

} // namespace

int backup(const Arguments& arguments) {
    StoreCommand command(R"(usage: git maka backup <store> <directory> [--full]

Writes one consistent Git bundle for each repository that has changed, holding only what is new.)");
    command.flag("full", "start again with whole bundles, and move the old ones to earlier/");
    if (!command.batch_flags().dry_run_flag().parse(arguments, 2, 2)) {
        return 0;
    }
    store::Store store = command.open(admission::Action::read);
    const std::string directory = backup_directory(command);
    Batch batch(command);
    batch.job().for_each(store::Phase::backing_up, names_to_back_up(store), [&](const std::string& name) {
        if (const store::BackedUp result =
                back_up(store, name, directory, {command.has("full"), batch.job().mode()});
            result.has_changed) {
            batch.report(
                name, "saved", result.bundle.value_or(""),
                {{"bundle", result.bundle ? Json(*result.bundle) : Json()}, {"bytes", result.bytes}});
        }
    });
    return batch.finish();
}

int restore(const Arguments& arguments) {
    StoreCommand command(R"(usage: git maka restore <store> <directory> [<repo>...]

Reads a backup into a store, such as a new one. It never overwrites a repository.)");
    if (!command.batch_flags().dry_run_flag().parse(arguments, 2, SIZE_MAX)) {
        return 0;
    }
    store::Store store = command.open(admission::Action::write);
    const std::string directory = backup_directory(command);
    std::vector<std::string> names;
    std::transform(command.operands().begin() + 2, command.operands().end(), std::back_inserter(names),
                   store::repository_name);
    names = names.empty() ? store::backed_up_names(directory) : names;
    if (names.empty()) {
        throw Error(Fault::bad_request, concat(quote(directory), " holds no backup"),
                    "name the directory that a backup was written to");
    }
    Batch batch(command);
    batch.job().for_each(store::Phase::restoring, names, [&](const std::string& name) {
        if (restore_backup(store, name, directory, batch.job().mode()) == store::RestoreOutcome::restored) {
            batch.report(name, "restored", "");
        }
    });
    return batch.finish();
}

} // namespace maka::cli
