#include "store/client/object_rules.h"

#include "git/base/quoting.h"
#include "git/repo/config_files.h"
#include "git/repo/config_syntax.h"
#include "git/repo/diagnostics.h"
#include "git/repo/programs.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "store/client/read.h"
#include "store/objects/git_packing.h"

namespace maka::store {
namespace {

git::Config config_of_receiver(const git::Config& client) {
    std::vector<git::ConfigEntry> entries = client.entries();
    std::erase_if(entries, [](const git::ConfigEntry& entry) { return entry.scope > git::Scope::global; });
    return git::Config(std::move(entries));
}

// The `receive.fsck.*` settings, as `index-pack` takes them after its option.
std::string fsck_exceptions(const git::Config& config, log::MessageSink& messages) {
    std::vector<std::string> exceptions;
    std::string known_keys;
    for (const git::ConfigEntry& entry : config.entries()) {
        std::string_view name = entry.key;
        if (!take_prefix(name, "receive.fsck.")) {
            continue;
        }
        if (!entry.value) {
            throw Error(Fault::bad_config, concat(entry.key, " has no value"));
        }
        if (name == "skiplist") {
            std::string_view typed = *entry.value;
            const bool is_optional = take_prefix(typed, git::optional_path_prefix);
            const std::string path = git::expand_path(std::string(typed)).value_or(std::string(typed));
            if (!is_optional || platform::exists(path)) {
                exceptions.push_back("skiplist=" + path);
            }
            continue;
        }
        if (known_keys.empty()) {
            known_keys =
                to_lower(git::output_of({{"git", "help", "--config"}, platform::current_environment()}));
        }
        // `index-pack` would die of a name that only another release of git knows.
        if (known_keys.find(concat("\n", entry.key, "\n")) == std::string::npos) {
            messages.warning(concat("skipping unknown msg id ", quote(name)));
        } else {
            exceptions.push_back(concat(name, "=", *entry.value));
        }
    }
    return exceptions.empty() ? "" : "=" + joined(exceptions, ",");
}

} // namespace

bool passes_fsck(Store& store, const ReplicaStates& states, const git::Repository& local,
                 const std::vector<git::ObjectId>& tips, log::MessageSink& messages) {
    const git::Config config = config_of_receiver(local.config);
    const bool by_default = config.boolean("transfer.fsckObjects").value_or(false);
    if (tips.empty() || !config.boolean("receive.fsckObjects").value_or(by_default)) {
        return true;
    }
    const std::string exceptions = fsck_exceptions(config, messages);
    const platform::TemporaryDirectory scratch;
    const std::string pack = platform::join(scratch.path(), "pushed.pack");
    pack_with_git(local, {tips, states.expect_refs()}, pack);

    // `--strict` also wants each object that a new one names, which a partial clone may lack. The replicas
    // see to those. But before git 2.44 only `--strict` takes exceptions, so then a replica lends its
    // objects.
    const bool skips_links = local.is_partial() && (exceptions.empty() || !git::git_is_older_than(2, 44));
    platform::Command check = git::git_command(
        local, {"index-pack", (skips_links ? "--fsck-objects" : "--strict") + exceptions, pack});
    std::shared_ptr<const git::Repository> lender;
    if (local.is_partial() && !skips_links && !states.expect_refs().tips().empty()) {
        lender = objects_on_this_host(store, states);
        std::string& alternates = check.environment["GIT_ALTERNATE_OBJECT_DIRECTORIES"];
        alternates += concat(std::string(alternates.empty() ? 0 : 1, platform::path_list_separator),
                             git::c_quote(lender->layout.object_dir));
    }
    return git::diagnose(
               std::move(check), [](std::string_view) {}, &messages)
        .exit.succeeded();
}

} // namespace maka::store
