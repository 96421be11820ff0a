// The subcommands that make, change and remove a store's repositories.

#include "cli/common/subcommands.h"
#include "cli/store/batch.h"
#include "platform/base/log.h"
#include "platform/base/text.h"
#include "store/admin/import.h"
#include "store/admin/rename_remove.h"
#include "store/admin/repository_state.h"
#include "store/model/names.h"
#include "store/model/repository_rules.h"

namespace maka::cli {
namespace {

using admission::Action;

// The hash that `git init` would choose.
git::HashAlgorithm default_hash(const git::Config& config) {
    if (const auto name = platform::environment_variable("GIT_DEFAULT_HASH")) {
        if (const auto hash = git::hash_named(*name)) {
            return *hash;
        }
        throw Error(Fault::bad_config, concat("GIT_DEFAULT_HASH is ", quote(*name)), "use sha1 or sha256");
    }
    const std::string name = config.text("init.defaultObjectFormat").value_or("sha1");
    if (!git::hash_named(name)) {
        log::warning(
            concat("init.defaultObjectFormat is ", quote(name), ", which is no hash, so sha1 is used"));
    }
    return git::hash_named(name).value_or(git::HashAlgorithm::sha1);
}

store::Seed seed_for(const StoreCommand& command) {
    const std::string head =
        branch_ref(command.value("initial-branch")
                       .value_or(command.config().text("init.defaultBranch").value_or("master")));
    if (command.has("from")) {
        if (command.has("object-format") || command.has("initial-branch")) {
            throw UsageError("--from takes the hash and the default branch from its source");
        }
        return store::seed_from(command.admit_source("from"), head);
    }
    const std::optional<std::string> typed = command.value("object-format");
    const auto hash = typed ? git::hash_named(to_lower(trim(*typed))) : default_hash(command.config());
    if (!hash) {
        throw UsageError("--object-format takes sha1 or sha256");
    }
    return {{*hash, head}};
}

int show_policy(const store::Record& record, const std::optional<std::string>& key) {
    bool has_value = !key;
    for (const catalog::PolicyEntry& entry : record.state.policy) {
        if (!key || entry.key == *key) {
            print_line(key ? entry.value : concat(entry.key, "=", entry.value));
            has_value = true;
        }
    }
    return has_value ? 0 : exit_failure;
}

} // namespace

int create(const Arguments& arguments) {
    StoreCommand command(R"(usage: git maka create <store> <repo> [--from <path>]

Makes a repository in a store: empty, or with the refs, objects and policy of a plain one.)");
    command.option("from", "<path>", "the repository to import")
        .option("initial-branch", "<branch>", "the default branch (default: as for 'git init')")
        .option("object-format", "<hash>",
                "sha1 or sha256, until the first push (default: as for 'git init')");
    if (command.parse(arguments, 2, 2)) {
        const std::string name = command.repository().value();
        const admission::StorePlace place = command.admit(Action::write);
        const std::string& directory = place.directory();
        store::Store store = store::open_store(place, command.config());
        warn_of_lagging_nodes(store::create(store, name, seed_for(command)));
        print_line(Tone::good, "created", concat("maka::", directory, "/", name));
    }
    return 0;
}

int head(const Arguments& arguments) {
    StoreCommand command(
        "usage: git maka head <store> <repo> <branch>\n\nSets a repository's default branch.");
    if (command.parse(arguments, 3, 3)) {
        const std::string ref = branch_ref(command.operands()[2]);
        store::Store store = command.open(Action::write);
        warn_of_lagging_nodes(set_head(store, command.repository().value(), ref));
    }
    return 0;
}

int config(const Arguments& arguments) {
    StoreCommand command(R"(usage: git maka config <store> <repo> [<key> [<value> | --unset]]

Shows or sets a repository's policy: receive.denyNonFastForwards, receive.denyDeletes or maka.accept.)");
    command.flag("unset", "remove the key");
    if (!command.parse(arguments, 2, 4)) {
        return 0;
    }
    const Arguments& operands = command.operands();
    const std::string name = command.repository().value();
    const auto key = operands.size() > 2 ? std::optional(store::policy_key(operands[2])) : std::nullopt;
    const auto value = operands.size() > 3 ? std::optional(operands[3]) : std::nullopt;
    if (command.has("unset") && (!key || value)) {
        throw UsageError("--unset takes a key and no value");
    }
    if (!value && !command.has("unset")) {
        return show_policy(store::expect_repository(name, command.open(Action::read).find(name)), key);
    }
    store::Store store = command.open(Action::write);
    warn_of_lagging_nodes(set_repository_policy(store, name, *key, value));
    return 0;
}

int rename(const Arguments& arguments) {
    StoreCommand command("usage: git maka rename <store> <repo> <new name>\n\nRenames a repository. If it is "
                         "cut off, run it again.");
    if (!command.batch_flags().dry_run_flag().parse(arguments, 3, 3)) {
        return 0;
    }
    const std::string from = command.repository().value();
    const std::string to = store::repository_name(command.operands()[2]);
    store::Store store = command.open(Action::remove);
    Batch batch(command);
    store::rename(store, from, to, batch.job().mode());
    batch.report(from, "renamed", "to " + to, {{"to", to}});
    return batch.finish();
}

int remove(const Arguments& arguments) {
    StoreCommand command(R"(usage: git maka remove <store> <repo> [--undo [--as <name>] | --purge]

Removes a repository and frees its name. Its replicas are kept until it is purged.)");
    command.flag("undo", "bring back the latest removed repository of this name")
        .option("as", "<name>", "with --undo: under another name")
        .flag("purge", "delete every removed repository of this name, for good")
        .batch_flags()
        .dry_run_flag();
    if (!command.parse(arguments, 2, 2)) {
        return 0;
    }
    if (command.has("undo") ? command.has("purge") : command.has("as")) {
        throw UsageError("expected either --undo, perhaps with --as, or --purge");
    }
    const std::string name = command.repository().value();
    store::Store store = command.open(Action::remove);
    Batch batch(command);
    if (command.has("undo")) {
        const std::string to = store::repository_name(command.value("as").value_or(name));
        store::rename(store, expect_removed(store, name).back(), to, batch.job().mode());
        batch.report(to, "restored", "");
    } else if (command.has("purge")) {
        batch.job().for_each(store::Phase::purging, expect_removed(store, name),
                             [&](const std::string& hidden) {
                                 if (!batch.is_dry_run()) {
                                     purge(store, hidden);
                                 }
                                 batch.report(name, "purged", hidden);
                             });
    } else {
        store::remove(store, name, batch.job().mode());
        batch.report(name, "removed", "--undo brings it back, and --purge deletes it for good");
    }
    return batch.finish();
}

int lock(const Arguments& arguments) {
    StoreCommand command(R"(usage: git maka lock <store> <repo> -- <command>...

Holds off pushes while the command runs with MAKA_FENCING_TOKEN set, and stops it if the lease is lost.)");
    const auto dashes = std::ranges::find(arguments, "--");
    if (!command.parse({arguments.begin(), dashes}, 2, 2)) {
        return 0;
    }
    if (arguments.end() - dashes < 2) {
        throw UsageError("expected a command after --");
    }
    const std::string name = command.repository().value();
    store::Store store = command.open(Action::write);
    return run_under_lease(store, name, {dashes + 1, arguments.end()}).shell_code();
}

} // namespace maka::cli
