// The subcommands that mend and pack a store, by hand or on their own.

#include "cli/batch.h"
#include "cli/subcommands.h"
#include "platform/log.h"
#include "platform/text.h"
#include "store/health.h"
#include "store/life_cycle.h"
#include "store/nodes.h"
#include "store/repair.h"
#include "store/rotation.h"
#include "store/salvage.h"

namespace maka::cli {
namespace {

using admission::Action;
using store::Compaction;
using store::Condition;

constexpr std::string_view down_hint =
    "bring the node back, or give its place to another with 'git maka node replace'";

// `scan` may be null. Its nodes that are down are reported once, and not for each repository.
bool is_on_down_node(const store::Replica& replica, const store::StoreHealth* scan) {
    return scan != nullptr && std::ranges::any_of(scan->nodes, [&](const store::NodeHealth& node) {
               return node.entry.name == replica.node && !node.problem.empty();
           });
}

// Throws unless every replica is usable afterwards.
void repair_one(store::Store& store, const std::string& name, Batch& batch, const store::StoreHealth* scan,
                const git::Repository* outside = nullptr) {
    store::RepairReport report = batch.is_dry_run()
                                     ? store::RepairReport{{}, survey(store, name, store::Goal::report)}
                                     : store::repair(store, name);
    if (!batch.is_dry_run() && report.survey.usable() + report.survey.count(Condition::ahead) == 0 &&
        report.survey.count(Condition::damaged) > 0) {
        report = {salvage(store, report.survey, outside), survey(store, name, store::Goal::report)};
    }
    for (store::Replica& replica : report.survey.replicas) {
        if (batch.is_dry_run() &&
            (replica.condition == Condition::behind || replica.condition == Condition::damaged)) {
            report.repaired.push_back(replica.node);
            replica.condition = Condition::current;
        }
    }
    if (!report.repaired.empty()) {
        batch.report(name, "repaired", "on " + joined(report.repaired), {{"nodes", report.repaired}});
    }
    for (const store::Replica& replica : report.survey.replicas) {
        if (!replica.is_usable() && replica.condition != Condition::ahead &&
            !is_on_down_node(replica, scan)) {
            throw Error(report.survey.has_quorum() ? Fault::node_down : Fault::no_quorum,
                        concat("node ", quote(replica.node), " is still ", name_of(replica.condition), ": ",
                               replica.note),
                        std::string(down_hint));
        }
    }
}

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

// One replica's failure does not keep the others from being packed.
void pack_one(store::Store& store, const std::string& name, const Compaction& how, Batch& batch,
              const store::StoreHealth* scan = nullptr) {
    for (const store::Replica& replica : survey(store, name, store::Goal::report).replicas) {
        try {
            if (replica.condition == Condition::down && !is_on_down_node(replica, scan)) {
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

// Finishes the renames, purges and moves that were cut off, or had to leave a node out.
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

bool needs_attention(const store::RepositoryHealth& repository, const store::StoreHealth& health) {
    return repository.problem ||
           std::ranges::any_of(repository.survey.replicas, [&](const store::Replica& replica) {
               return replica.condition != Condition::current && !is_on_down_node(replica, &health);
           });
}

// Only while every repository has a quorum elsewhere: otherwise the old disk may be needed, should it come
// back.
bool take_in_blank_disks(const StoreCommand& command, const store::StoreHealth& health, Batch& batch) {
    store::NodeNames down;
    for (const store::NodeHealth& node : health.nodes) {
        if (!node.problem.empty() && !node.entry.is_draining && health.health() != store::Health::no_quorum) {
            down.push_back(node.entry.name);
        }
    }
    const admission::StorePlace place = command.admit(Action::write);
    const std::string& directory = place.directory();
    store::Store store = store::open_store(place, command.config());
    bool has_replaced = false;
    for (const auto& [name, facts] :
         store.ask(down, [](store::Node&node, const std::string&) { return node.upkeep().describe(); })
             .values) {
        if (facts.is_on_blank_disk) {
            const std::string location =
                std::ranges::find(store.settings().nodes, name, &catalog::NodeEntry::name)->location;
            store::replace_node(store, directory, name, location);
            batch.report(name, "replaced", concat("a blank disk is mounted at ", location));
            has_replaced = true;
        }
    }
    return has_replaced;
}

void watch_once(const StoreCommand& command, Batch& batch) {
    constexpr std::int64_t most = 1'000'000;
    const platform::Duration pause =
        platform::Duration(std::chrono::seconds(1)) / command.number("rate", 100, 1, most);
    const auto share = static_cast<std::size_t>(command.number("verify", 10, 0, most));
    store::Store store = command.open(Action::write);
    clear_leftovers(store, batch);
    const store::StoreHealth health = examine(store, std::nullopt);
    if (take_in_blank_disks(command, health, batch)) {
        return watch_once(command, batch);
    }
    std::vector<std::string> all;
    std::set<std::string> unwell;
    for (const store::RepositoryHealth& repository : health.repositories) {
        all.push_back(repository.survey.name);
        if (needs_attention(repository, health)) {
            unwell.insert(repository.survey.name);
        }
    }
    for (const store::NodeHealth& node : health.nodes) {
        if (!node.problem.empty()) {
            batch.report_failure(node.entry.name, Error(Fault::node_down, "the node is down: " + node.problem,
                                                        std::string(down_hint)));
        }
    }
    const std::set<std::string> chosen = take_from_rotation(store, all, share);
    // The urgent ones first.
    std::vector<std::string> names(unwell.begin(), unwell.end());
    std::ranges::set_difference(chosen, unwell, std::back_inserter(names));

    platform::Clock& clock = platform::system_clock();
    platform::Duration next_start = clock.now();
    batch.for_each("Watching", names, [&](const std::string& name) {
        clock.sleep(next_start - clock.now());
        next_start = clock.now() + pause;
        if (chosen.contains(name)) {
            const std::size_t damaged = store::verify(store, name, true).count(Condition::damaged);
            // Good news would have cron send mail after every pass.
            if (damaged > 0 || command.has("json")) {
                batch.report(name, "verified", damaged > 0 ? concat(damaged, " replica(s) damaged") : "");
            }
        }
        repair_one(store, name, batch, &health);
        if (chosen.contains(name)) {
            pack_one(store, name, {}, batch, &health);
        }
    });
}

} // namespace

int repair(const Arguments& arguments) {
    StoreCommand command(R"(usage: git maka repair <store> [<repo> [--from <path>]]

Brings replicas that are behind or damaged back to current, while pushes go on. It fails if any is left out.)");
    command.option("from", "<path>", "a clone to take objects from, should no replica be whole");
    if (!command.batch_flags(true).parse(arguments, 1, 2)) {
        return 0;
    }
    if (command.has("from") && !command.repository()) {
        throw UsageError("--from needs a repository's name");
    }
    store::Store store = command.open(Action::write);
    std::optional<git::Repository> outside;
    if (command.has("from")) {
        outside = command.admit_source("from").redeem(admission::Purpose::read);
    }
    Batch batch(command);
    batch.for_each("Repairing", repository_names(store, command.repository()), [&](const std::string& name) {
        repair_one(store, name, batch, nullptr, outside ? &*outside : nullptr);
    });
    return batch.finish();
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

int watch(const Arguments& arguments) {
    StoreCommand command(R"(usage: git maka watch <store> [--once]

Scans the store again and again. It repairs what is behind or damaged, and verifies and packs a few
repositories each time, in rotation. Several may run at once.)");
    command.flag("once", "make one pass, as for cron; fail if anything is still wrong")
        .option("interval", "<seconds>", "the pause between passes (default 60)")
        .option("rate", "<n>", "the most repositories to repair or verify in a second (default 100)")
        .option("verify", "<n>", "how many repositories a pass verifies and packs (default 10)")
        .batch_flags(false);
    if (!command.parse(arguments, 1, 1)) {
        return 0;
    }
    const std::chrono::seconds interval(command.number("interval", 60, 1, 604'800));
    Batch batch(command);
    const std::string directory = command.admit(Action::write).directory();
    store::require_descriptor(directory);
    while (true) {
        try {
            watch_once(command, batch);
        } catch (const Error& error) {
            batch.report_failure(directory, error);
        }
        if (const int code = batch.finish(false); command.has("once")) {
            return code;
        }
        platform::system_clock().sleep(interval);
    }
}

} // namespace maka::cli
