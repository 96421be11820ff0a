// The subcommands that make a store, or rebuild or move its catalog.

#include "store/admin/init.h"
#include "cli/common/subcommands.h"
#include "cli/store/batch.h"
#include "platform/base/log.h"
#include "platform/base/text.h"
#include "store/admin/node_list.h"
#include "store/mend/recover_store.h"
#include "store/model/names.h"

namespace maka::cli {
namespace {

constexpr std::int64_t most_replicas = 15;

std::vector<catalog::NodeEntry> nodes_in(const StoreCommand& command) {
    std::vector<catalog::NodeEntry> nodes;
    for (const std::string& typed : command.values("node")) {
        nodes.push_back(store::parse_node(typed));
    }
    return nodes;
}

// Each value of the option is `<node>=<value>`.
void set_for_nodes(const StoreCommand& command, const char* option, std::vector<catalog::NodeEntry>& nodes,
                   void (*set)(catalog::NodeEntry&, std::string_view)) {
    for (const std::string& typed : command.values(option)) {
        std::string_view value = typed;
        const auto node = std::ranges::find(nodes, trim(take_until(value, '=')), &catalog::NodeEntry::name);
        if (node == nodes.end() || value.empty()) {
            throw UsageError(concat("--", option, " takes <node>=<", option,
                                    "> for a node that --node names, not ", quote(typed)));
        }
        set(*node, value);
    }
}

// An empty URL is a mistake, such as a variable that is not set, so it must not mean the embedded catalog.
catalog::Location catalog_named(const StoreCommand& command, const std::string& url) {
    return command.catalog_location(to_lower(trim(url)) == "embedded" ? "" : url.empty() ? " " : url);
}

} // namespace

int init(const Arguments& arguments) {
    StoreCommand command(
        R"(usage: git maka init <store> --node <name>=<location>... [--replicas <n>] [--catalog <url>]
       git maka init <store> --catalog <url>

Makes a store in the directory <store>. Given only --catalog, it joins the store that is there.)");
    command
        .option("node", "<name>=<location>",
                "a directory, or ssh://[user@]host[:port]/path; repeat it for each node")
        .option("replicas", "<n>", "how many nodes keep each repository (default 3)")
        .option("zone", "<node>=<zone>", "nodes that may fail together share a zone")
        .option("weight", "<node>=<weight>", "a node's share of the replicas (default 1)")
        .flag("shared", "let the group of the store's and the local nodes' directories use them")
        .catalog_option()
        .tls_options();
    if (!command.parse(arguments, 1, 1)) {
        return 0;
    }
    const catalog::Location catalog = command.catalog_location(command.value("catalog").value_or(""));
    std::vector<catalog::NodeEntry> nodes = nodes_in(command);
    if (nodes.empty() && (catalog.url.empty() || command.has("replicas"))) {
        throw UsageError(
            "expected --node <name>=<location> for each node, or only --catalog to join a store");
    }
    set_for_nodes(command, "zone", nodes, store::set_zone);
    set_for_nodes(command, "weight", nodes, store::set_weight);
    const admission::StorePlace place = command.admit(admission::Action::write);
    const std::string& directory = place.directory();
    if (nodes.empty()) {
        store::join_store(place, catalog, command.config());
        print_line(Tone::good, "joined", concat(directory, ", with its catalog at ", catalog.url));
        return 0;
    }
    const auto replicas = static_cast<std::size_t>(command.number("replicas", 3, 1, most_replicas));
    store::init_store(place, catalog, nodes, replicas,
                      command.has("shared") ? store::StoreAccess::group : store::StoreAccess::by_umask,
                      command.config());
    print_line(
        Tone::good, "made",
        concat(directory, ": ", replicas, " replica(s) of each repository on ", nodes.size(), " node(s)"));
    return 0;
}

int recover(const Arguments& arguments) {
    StoreCommand command(R"(usage: git maka recover <store> [--node <name>=<location>]... [--lost <name>]...

Rebuilds a lost or stale catalog from the nodes. Run it after restoring a catalog from a backup.
It finds the nodes by itself, unless the store's directory is lost too: then name at least one.)");
    command.option("node", "<name>=<location>", "a node that is there")
        .option("lost", "<name>", "a node that is not, even if --node names it")
        .flag("accept-data-loss", "go on even if a majority of some repository's replicas is lost")
        .catalog_option()
        .tls_options()
        .batch_flags();
    if (!command.parse(arguments, 1, 1)) {
        return 0;
    }
    store::RecoveryPlan plan{.nodes = nodes_in(command),
                             .lost = command.values("lost"),
                             .accept_data_loss = command.has("accept-data-loss")};
    std::ranges::for_each(plan.lost, store::expect_node_name);
    Batch batch(command);
    plan.on_progress = [&](std::size_t done, std::size_t total) {
        batch.show_progress(store::Phase::recovering, done, total);
    };
    const auto catalog = command.has("catalog")
                             ? std::optional(catalog_named(command, command.values("catalog").back()))
                             : std::nullopt;
    for (const store::Recovered& result : store::recover_store(command.admit(admission::Action::write),
                                                               catalog, std::move(plan), command.config())) {
        if (result.failure) {
            batch.report_failure(result.name, *result.failure);
            continue;
        }
        if (result.risk.has_value()) {
            log::warning(*result.risk);
        }
        batch.report(
            result.name, result.generation > 0 ? "recovered" : "lost",
            concat("generation ", result.generation,
                   !result.lagging_nodes ? "" : concat("; still to repair: ", *result.lagging_nodes)),
            {{"generation", result.generation}, {"risk", result.risk.value_or("")}});
    }
    return batch.finish();
}

int move_catalog(const Arguments& arguments) {
    StoreCommand command(R"(usage: git maka catalog move <store> <url>

Takes the store to another catalog: ssh://, etcd://, etcds://, or 'embedded' for one in <store>.
Clients of the old one are refused, and told how to follow.)");
    command.tls_options().batch_flags().dry_run_flag();
    if (!command.parse(arguments, 2, 2)) {
        return 0;
    }
    const catalog::Location destination = catalog_named(command, command.operands()[1]);
    const admission::StorePlace place = command.admit(admission::Action::write);
    Batch batch(command);
    const std::size_t count = batch.is_dry_run() ? store::open_store(place, command.config()).records().size()
                                                 : store::move_catalog(place, destination, command.config());
    batch.report(
        place.directory(), "moved",
        concat(count, " record(s) to ", destination.url.empty() ? "the embedded catalog" : destination.url),
        {{"records", count}});
    return batch.finish();
}

} // namespace maka::cli
