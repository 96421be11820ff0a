// The subcommands that change a store's nodes, and move replicas between them.

#include "cli/common/subcommands.h"
#include "cli/store/batch.h"
#include "platform/base/text.h"
#include "store/admin/drain.h"
#include "store/admin/node_list.h"

namespace maka::cli {

using admission::Action;

int add_node(const Arguments& arguments) {
    StoreCommand command(
        R"(usage: git maka node add <store> <name>=<location> [--zone <zone>] [--weight <weight>]

Adds a node. New repositories use it at once, and 'git maka rebalance' moves its share of the others there.
For a node that the store has, it sets the zone and weight, and calls off a drain. One that has left
the store while a repository still names it comes back with its replicas.)");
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
    if (!command.batch_flags().dry_run_flag().parse(arguments, 2, 2)) {
        return 0;
    }
    const std::string& name = command.operands()[1];
    store::Store store = command.open(Action::write);
    Batch batch(command);
    if (store::drain_node(store, name, batch.job()) == store::DrainOutcome::node_retired) {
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
    if (!command.batch_flags().dry_run_flag().parse(arguments, 1, 1)) {
        return 0;
    }
    store::Store store = command.open(Action::write);
    Batch batch(command);
    rebalance_store(store, batch.job());
    return batch.finish();
}

} // namespace maka::cli
