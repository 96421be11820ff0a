// The subcommands that change a store's nodes, and move replicas between them.

#include "cli/batch.h"
#include "cli/subcommands.h"
#include "platform/text.h"
#include "store/health.h"
#include "store/nodes.h"
#include "store/placement.h"

namespace maka::cli {
namespace {

using admission::Action;
using Planner = store::Move (*)(const catalog::Settings&, const store::State&);

void move_all(store::Store& store, const catalog::Settings& settings, Planner plan, Batch& batch) {
    std::vector<std::string> names;
    for (const auto& [name, record] : select_records(store, std::nullopt)) {
        if (!plan(settings, record.state).empty()) {
            names.push_back(name);
        }
    }
    store.rest_failed_nodes();
    batch.for_each("Moving", names, [&](const std::string& name) {
        const store::Move move = plan(settings, store::expect_repository(name, store.find(name)).state);
        if (!batch.is_dry_run()) {
            move_replicas(store, name, move);
        }
        batch.report(name, "moved",
                     concat("from ", move.leaving.empty() ? "nowhere" : joined(move.leaving),
                            move.joining.empty() ? "" : " to ", joined(move.joining)),
                     {{"from", move.leaving}, {"to", move.joining}});
    });
}

} // namespace

int add_node(const Arguments& arguments) {
    StoreCommand command(
        R"(usage: git maka node add <store> <name>=<location> [--zone <zone>] [--weight <weight>]

Adds a node. New repositories use it at once, and 'git maka rebalance' moves its share of the others there.
For a node that the store has, it sets the zone and weight, and calls off a drain.)");
    command.option("zone", "<zone>", "nodes that may fail together share a zone")
        .option("weight", "<weight>", "its share of the replicas (default 1)");
    if (command.parse(arguments, 2, 2)) {
        catalog::NodeEntry node = store::parse_node(command.operands()[1]);
        store::set_zone(node, command.value("zone").value_or(""));
        store::set_weight(node, command.value("weight").value_or("1"));
        const admission::StorePlace place = command.admit(Action::write);
        const std::string& directory = place.directory();
        store::Store store = store::open_store(place, command.config());
        store::add_node(store, directory, node);
        print_line(Tone::good, "added",
                   concat("node ", node.name, " at ", node.location, "; next: git maka rebalance ",
                          shell_word(directory)));
    }
    return 0;
}

int replace_node(const Arguments& arguments) {
    StoreCommand command(R"(usage: git maka node replace <store> <name> <location>

Gives a dead node's place to a new, empty one, which counts once 'git maka repair' has filled it.
If <location> has that very node, as after moving a disk, it only notes the new place.)");
    if (command.parse(arguments, 3, 3)) {
        const std::string& name = command.operands()[1];
        const std::string location = store::canonical_location(command.operands()[2]);
        const admission::StorePlace place = command.admit(Action::write);
        const std::string& directory = place.directory();
        store::Store store = store::open_store(place, command.config());
        store::replace_node(store, directory, name, location);
        print_line(Tone::good, "replaced",
                   concat("node ", name, " is now at ", location, "; next: git maka repair ",
                          shell_word(directory)));
    }
    return 0;
}

int drain_node(const Arguments& arguments) {
    StoreCommand command(R"(usage: git maka node drain <store> <name>

Moves a node's replicas to the others while pushes go on, and then takes it out of the store.)");
    if (!command.batch_flags(true).parse(arguments, 2, 2)) {
        return 0;
    }
    const std::string& name = command.operands()[1];
    store::Store store = command.open(Action::write);
    Batch batch(command);
    if (!batch.is_dry_run()) {
        store.change_settings(
            [&](catalog::Settings& settings) { settings = store::with_draining(settings, name); });
    }
    move_all(store, store::with_draining(store.settings(), name), store::move_off_draining, batch);
    if (batch.is_dry_run() || retire_node(store, name)) {
        batch.report(name, "drained", "the node is no longer part of the store");
    } else {
        batch.report_failure(name, Error(Fault::node_down, "the node still keeps replicas",
                                         "mend what is named, and run the command again"));
    }
    return batch.finish();
}

int rebalance(const Arguments& arguments) {
    StoreCommand command(R"(usage: git maka rebalance <store>

Moves replicas to where the nodes' weights and zones place them, while pushes go on.)");
    if (!command.batch_flags(true).parse(arguments, 1, 1)) {
        return 0;
    }
    store::Store store = command.open(Action::write);
    Batch batch(command);
    move_all(store, catalog::Settings(store.settings()), store::move_to_placement, batch);
    return batch.finish();
}

} // namespace maka::cli
