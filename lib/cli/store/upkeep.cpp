// The subcommands that mend a store, by hand or on their own.

#include "cli/common/subcommands.h"
#include "cli/store/batch.h"
#include "cli/store/gc.h"
#include "platform/base/log.h"
#include "platform/base/text.h"
#include "store/admin/node_list.h"
#include "store/commit/catch_up.h"
#include "store/health/health.h"
#include "store/mend/housekeeping.h"
#include "store/mend/repair.h"
#include "store/mend/salvage.h"
#include "store/mend/verify_schedule.h"
#include "store/objects/integrity.h"

namespace maka::cli {
namespace {

using admission::Action;
using store::Condition;

constexpr std::string_view down_hint =
    "bring the node back; if it is gone for good, see: git maka node replace -h";

// Throws unless every replica is usable afterwards. The nodes that `scan`, if given, found down are left out.
void repair_one(store::Store& store, const std::string& name, Batch& batch, const store::StoreHealth* scan,
                const git::Repository* outside = nullptr) {
    using store::Scrutiny;
    store::RepairReport report =
        batch.is_dry_run()
            ? store::RepairReport{{}, read_replica_states(store, name, store::Goal::report)}
            : store::repair(store, name,
                            outside != nullptr ? Scrutiny::every_object : Scrutiny::what_is_copied);
    const bool has_only_damaged = report.states.usable() + report.states.count(Condition::ahead) == 0 &&
                                  report.states.count(Condition::damaged) > 0;
    if (!batch.is_dry_run() && (has_only_damaged || !report.unsound.empty())) {
        const store::NodeNames rebuilt = salvage(store, report.states, outside, std::nullopt, report.unsound);
        report = {{rebuilt.begin(), rebuilt.end()}, read_replica_states(store, name, store::Goal::report)};
    }
    for (store::Replica& replica : report.states.replicas) {
        if (batch.is_dry_run() && (replica.condition == Condition::behind ||
                                   replica.condition == Condition::damaged || replica.view.is_untidy)) {
            report.repaired.insert(replica.node);
            replica.condition = Condition::current;
        }
    }
    if (!report.repaired.empty()) {
        batch.report(name, "repaired", "on " + joined(report.repaired), {{"nodes", report.repaired}});
    }
    for (const store::Replica& replica : report.states.replicas) {
        if (!replica.is_usable() && replica.condition != Condition::ahead &&
            (scan == nullptr || !scan->is_down(replica.node))) {
            throw Error(report.states.has_quorum() ? Fault::node_down : Fault::no_quorum,
                        concat("node ", quote(replica.node), " is still ", name_of(replica.condition), ": ",
                               replica.note),
                        replica.condition == Condition::down ? std::string(down_hint) : "");
        }
        if (!replica.view.obstacle.empty()) {
            const std::string problem =
                concat("node ", quote(replica.node), " refuses pushes: ", replica.view.obstacle);
            if (scan != nullptr) {
                throw Error(Fault::node_down, problem,
                            "that is not Maka's doing, so it is left for you to mend");
            }
            log::warning(problem);
        }
    }
}

void tend_nodes(const admission::StorePlace& place, store::Store& store, Batch& batch) {
    store.rest_failed_nodes();
    for (const std::string& node : keep_house(store, place.directory())) {
        batch.report(node, "stamped", "its stamp was damaged");
    }
}

void report_nodes(const store::StoreHealth& health, Batch& batch) {
    for (const store::NodeHealth& node : health.nodes) {
        if (!node.problem.empty()) {
            batch.report_failure(node.entry.name, Error(Fault::node_down, "the node is down: " + node.problem,
                                                        std::string(down_hint)));
        } else if (node.room() != store::Room::ample) {
            batch.report_failure(node.entry.name,
                                 Error(Fault::disk_full, "its disk " + store::lack_of_room(node.facts.space),
                                       store::room_hint));
        }
    }
}

void verify_one(store::Store& store, const std::string& name, bool reports_good_news, Batch& batch) {
    try {
        const std::size_t damaged = store::verify(store, name, true).count(Condition::damaged);
        if (damaged > 0 || reports_good_news) {
            batch.report(name, "verified", damaged > 0 ? concat(damaged, " replica(s) damaged") : "");
        }
    } catch (const Error& error) {
        if (!store::is_failure_to_check(error)) {
            throw;
        }
        batch.report_failure(name, error); // What the other checks have found is still repaired.
    }
}

bool needs_attention(const store::RepositoryHealth& repository, const store::StoreHealth& health) {
    return repository.problem ||
           std::ranges::any_of(repository.states.replicas, [&](const store::Replica& replica) {
               return (replica.condition != Condition::current || replica.view.is_untidy) &&
                      !health.is_down(replica.node);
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
         store.ask(down, [](store::Node&node, const std::string&) { return node.admin().describe(); })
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
    const admission::StorePlace place = command.admit(Action::write);
    store::Store store = store::open_store(place, command.config());
    tend_nodes(place, store, batch);
    clear_leftovers(store, batch);
    const store::StoreHealth health = examine(store, std::nullopt);
    if (take_in_blank_disks(command, health, batch)) {
        return watch_once(command, batch);
    }
    std::vector<std::string> all;
    std::set<std::string> unwell;
    for (const store::RepositoryHealth& repository : health.repositories) {
        all.push_back(repository.states.name);
        if (needs_attention(repository, health)) {
            unwell.insert(repository.states.name);
        }
    }
    report_nodes(health, batch);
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
            // Good news would have cron send mail after every pass.
            verify_one(store, name, command.has("json"), batch);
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
    command.option("from", "<path>",
                   "check every object, and take those that no replica has whole from this clone");
    if (!command.batch_flags(true).parse(arguments, 1, 2)) {
        return 0;
    }
    if (command.has("from") && !command.repository()) {
        throw UsageError("--from needs a repository's name");
    }
    const admission::StorePlace place = command.admit(Action::write);
    store::Store store = store::open_store(place, command.config());
    std::optional<git::Repository> outside;
    if (command.has("from")) {
        outside = command.admit_source("from").redeem(admission::Purpose::read);
    }
    Batch batch(command);
    if (!command.repository() && !batch.is_dry_run()) {
        tend_nodes(place, store, batch);
    }
    batch.for_each("Repairing", repository_names(store, command.repository()), [&](const std::string& name) {
        repair_one(store, name, batch, nullptr, outside ? &*outside : nullptr);
    });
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
