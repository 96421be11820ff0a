// The subcommands that change a store's nodes, and move replicas between them.

#include "cli/common/subcommands.h"
#include "cli/store/batch.h"
#include "platform/base/text.h"
#include "store/admin/node_list.h"
#include "store/admin/rebalance.h"
#include "store/admin/rename_remove.h"
#include "store/commit/event_log.h"
#include "store/health/health.h"
#include "store/mend/repair.h"
#include "store/model/placement.h"

namespace maka::cli {
namespace {

using admission::Action;
using Planner = std::function<store::Move(const store::State&)>;

// Another command may change the repository, or the nodes, at any step.
constexpr int most_rounds = 5;

// False if the repository has changed too much for the plan.
bool move_one(store::Store& store, const std::string& name, const Planner& plan, Batch& batch) {
    const store::State state = store::expect_repository(name, store.find(name)).state;
    // One that is being renamed takes no other change.
    if (!batch.is_dry_run() && !state.moved_to.empty() &&
        store::departed_members(store.settings(), state).empty()) {
        finish_leaving(store, name);
        return false;
    }
    const store::Move move = plan(state);
    if (move.empty()) {
        return true;
    }
    if (!batch.is_dry_run()) {
        move_replicas(store, name, move);
    }
    batch.report(name, "moved",
                 concat("from ", move.leaving.empty() ? "nowhere" : joined(move.leaving),
                        move.joining.empty() ? "" : " to ", joined(move.joining)),
                 {{"from", move.leaving}, {"to", move.joining}});
    return true;
}

// Plans anew for what is renamed, moved or called off meanwhile. False if a repository has failed.
bool move_all(store::Store& store, const Planner& plan, Batch& batch) {
    store.rest_failed_nodes();
    std::set<std::string> failed;
    bool is_outdated = true;
    for (int round = 1; std::exchange(is_outdated, false); ++round) {
        std::vector<std::string> names;
        for (const auto& [name, record] : select_records(store, std::nullopt)) {
            if (!failed.contains(name) && !plan(record.state).empty()) {
                names.push_back(name);
            }
        }
        batch.for_each("Moving", names, [&](const std::string& name) {
            try {
                is_outdated = !move_one(store, name, plan, batch) || is_outdated;
            } catch (const Error& error) {
                const Fault fault = error.fault();
                if (round >= most_rounds ||
                    (fault != Fault::repository_missing && fault != Fault::repository_replaced &&
                     fault != Fault::repository_exists)) {
                    failed.insert(name);
                    throw;
                }
                is_outdated = true;
            }
        });
    }
    return failed.empty();
}

// An old copy there may have the only copy of a commit that the log names.
void rescue_old_copies(store::Store& store, const std::string& node) {
    for (const auto& [name, place] : find_leftovers(store).strays) {
        if (place == node && !discard_stray(store, name, node)) {
            rescue_history(store, read_replica_states(store, name, store::Goal::write), node);
        }
    }
}

// True once the node is out of the store. Until then a command that began earlier may give it a replica.
bool drain(store::Store& store, const std::string& node, Batch& batch) {
    // One that has left the store already may still be a member.
    const bool has_left = has_departed(store, node);
    const auto mark = [&](catalog::Settings& settings) { settings = store::with_draining(settings, node); };
    catalog::Settings planned = store.settings();
    if (!has_left) {
        batch.is_dry_run() ? mark(planned) : store.change_settings(mark);
    }
    const Planner plan = [&](const store::State& state) {
        return store::move_off_draining(batch.is_dry_run() ? planned : store.settings(), state);
    };
    for (int round = 0; round < most_rounds; ++round) {
        const bool has_moved_all = move_all(store, plan, batch);
        if (batch.is_dry_run()) {
            return true;
        }
        if (!has_moved_all && is_member_of_any(store, node)) {
            return false;
        }
        rescue_old_copies(store, node);
        if (retire_node(store, node)) {
            return true;
        }
    }
    return false;
}

} // namespace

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
    if (!command.batch_flags(true).parse(arguments, 2, 2)) {
        return 0;
    }
    const std::string& name = command.operands()[1];
    store::Store store = command.open(Action::write);
    Batch batch(command);
    if (drain(store, name, batch)) {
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
    move_all(
        store, [&](const store::State& state) { return store::move_to_placement(store.settings(), state); },
        batch);
    return batch.finish();
}

} // namespace maka::cli
