#include "store/admin/node_list.h"

#include "git/repo/config_files.h"
#include "platform/base/filesystem.h"
#include "platform/base/log.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "store/health/health.h"
#include "store/model/names.h"
#include "store/model/placement.h"
#include "store/replica/local_node.h"
#include "wire/ssh.h"

#include <algorithm>

namespace maka::store {
namespace {

using catalog::NodeEntry;
using catalog::Settings;

constexpr std::size_t most_nodes = 1000;

NodeEntry& node_named(Settings& settings, const std::string& name) {
    const auto found = std::ranges::find(settings.nodes, name, &NodeEntry::name);
    if (found == settings.nodes.end()) {
        throw Error(Fault::bad_name, concat("the store has no node ", quote(name)),
                    "to see those that it has: git maka status <store>");
    }
    return *found;
}

// Gives the same text for two ways to write one place.
std::string comparable_location(const std::string& location) {
    return location.empty() || wire::is_ssh_url(location) ? location : platform::resolved_path(location);
}

// Whether an interrupted command has stamped the node, and the catalog has never known it.
bool is_unfinished(const Settings& settings, const NodeEntry& node, const Stamp& stamp,
                   const Store::NodeOpener& open_node) {
    return stamp.store == settings.store && stamp.name == node.name &&
           std::ranges::count(settings.nodes, stamp.identity, &NodeEntry::identity) == 0 &&
           open_node({node.name, node.location, stamp.identity})->repositories().empty();
}

// A node's replacement starts empty, so no repository may need the node for its quorum.
void expect_dispensable(Store& store, const std::string& name) {
    for (const RepositoryHealth& repository : examine(store, std::nullopt).repositories) {
        const ReplicaStates& states = repository.states;
        const auto own = std::ranges::find(states.replicas, name, &Replica::node);
        if (own != states.replicas.end() && own->is_usable() &&
            states.usable() <= states.record.state.majority()) {
            throw Error(Fault::bad_request,
                        concat("node ", quote(name), " is up, and ", quote(states.name),
                               " would have no quorum without it"),
                        concat("to move its replicas away instead: git maka node drain <store> ", name));
        }
    }
}

// Whoever takes a repository's lease after this reads the settings as they are now, or later ones.
void wait_for_lease_holders(Store& store) {
    for (const auto& [key, holder] : store.catalog().holders()) {
        if (key.starts_with(record_prefix)) {
            try {
                store.lease(key)->release();
            } catch (const Error& error) {
                if (error.fault() != Fault::lease_timeout) {
                    throw;
                }
                throw Error(
                    error.fault(),
                    concat("a command that is under way may still give the node a replica: ", error.what()),
                    "run the command again once that one has ended");
            }
            ++store.progress();
        }
    }
}

Store::NodeOpener opener_of(Store& store) {
    return [&store](const NodeEntry& entry) { return store.open_node(entry); };
}

// A node that has left the store while a record names it comes back with its replicas.
void take_in(Store& store, const std::string& store_directory, Settings& settings, NodeEntry node) {
    const std::optional<Stamp> stamp =
        has_departed(store, node.name) ? store.open_node(node)->admin().describe().stamp : std::nullopt;
    if (stamp && stamp->store == settings.store && stamp->name == node.name) {
        settings.nodes.push_back({node.name, node.location, stamp->identity, stamp->zone, stamp->weight});
        return;
    }
    expect_fresh_nodes(store_directory, settings, {node}, opener_of(store));
    settings.nodes.push_back(stamp_node(settings, std::move(node), opener_of(store)));
}

} // namespace

std::string canonical_location(std::string_view typed) {
    const std::string location(platform::without_trailing_slashes(trim(typed)));
    if (wire::is_ssh_url(location)) {
        wire::parse_ssh_url(location);
        return "ssh" + location.substr(location.find(':'));
    }
    // As git does, it takes a colon before the first slash for a host's.
    if (location.empty() || location.find(':') < location.find('/')) {
        throw Error(Fault::bad_url, "a node's location is neither a path nor an ssh:// URL",
                    "write /path or ssh://[user@]host[:port]/path");
    }
    return platform::normal_path(git::expand_path(location).value_or(location));
}

NodeEntry parse_node(std::string_view typed) {
    const bool has_name = typed.find('=') < typed.find_first_of(":/");
    if (!has_name) {
        throw Error(Fault::bad_name, "a node is given without a name",
                    "write <name>=<location>, as in a=/mnt/a");
    }
    const std::string name(trim(take_until(typed, '=')));
    expect_node_name(name);
    return {name, canonical_location(typed), ""};
}

void set_zone(NodeEntry& node, std::string_view typed) {
    constexpr std::size_t longest_zone = 200;
    node.zone = to_lower(trim(typed));
    if (node.zone.size() > longest_zone) {
        throw Error(Fault::bad_config, concat("a zone's name has at most ", longest_zone, " bytes"));
    }
}

void set_weight(NodeEntry& node, std::string_view typed) {
    const std::string text(trim(typed));
    char* end = nullptr;
    node.weight = std::strtod(text.c_str(), &end);
    if (end != text.c_str() + text.size() || !(node.weight >= 1e-6 && node.weight <= 1e6)) {
        throw Error(Fault::bad_config, concat(quote(typed), " is not a weight"),
                    "give a number from 0.000001 to 1000000");
    }
}

void expect_fresh_nodes(const std::string& store_directory, const Settings& settings,
                        const std::vector<NodeEntry>& fresh, const Store::NodeOpener& open_node) {
    std::vector<NodeEntry> others = settings.nodes;
    if (others.size() + fresh.size() > most_nodes) {
        throw Error(Fault::bad_request, concat("a store has at most ", most_nodes, " nodes"));
    }
    const std::string store = platform::resolved_path(store_directory);
    for (const NodeEntry& node : fresh) {
        const std::string place = comparable_location(node.location);
        if (platform::is_within(store, place) ||
            platform::is_within(place, platform::join(store, "catalog"))) {
            throw Error(Fault::bad_request,
                        concat("node ", quote(node.name), " would hold the store's own files"),
                        "give it a directory of its own");
        }
        for (const NodeEntry& other : others) {
            const std::string its_place = comparable_location(other.location);
            if (to_lower(other.name) == to_lower(node.name)) {
                throw Error(Fault::bad_request, concat("there is a node ", quote(other.name), " already"),
                            "give each node a name of its own");
            }
            if (!its_place.empty() &&
                (platform::is_within(place, its_place) || platform::is_within(its_place, place))) {
                throw Error(Fault::bad_request,
                            concat("nodes ", quote(other.name), " and ", quote(node.name), " overlap"),
                            "give each a directory of its own");
            }
        }
        others.push_back(node);
    }

    std::map<std::string, NodeNames> by_device;
    for (const NodeEntry& node : fresh) {
        const NodeFacts facts = open_node(node)->admin().describe();
        if (facts.stamp && !is_unfinished(settings, node, *facts.stamp, open_node)) {
            throw Error(
                Fault::bad_request,
                concat(quote(node.location), " is the node ", quote(facts.stamp->name),
                       " of a store already"),
                "choose an empty directory; to bring a store back from its nodes, see: git maka recover -h");
        }
        if (facts.stamp_damage) {
            throw Error(
                Fault::bad_request, concat("there is a node already, and ", *facts.stamp_damage),
                "choose an empty directory; if it is a node of this store, mend it: git maka repair <store>");
        }
        by_device[facts.device].push_back(node.name);
    }
    for (const auto& [device, names] : by_device) {
        if (names.size() > 1) {
            log::warning(
                concat("nodes ", joined(names), " share a device, so one failure can take them all"));
        }
    }
}

NodeEntry stamp_node(const Settings& settings, NodeEntry node, const Store::NodeOpener& open_node) {
    const std::shared_ptr<Node> opened = open_node(node);
    const std::optional<Stamp> stamp = opened->admin().describe().stamp;
    if (stamp && is_unfinished(settings, node, *stamp, open_node)) {
        node.identity = stamp->identity;
    } else {
        node.identity = platform::system_scheduler().unique_name();
        opened->admin().write_stamp(stamp_for(settings, node));
    }
    return node;
}

void add_node(Store& store, const std::string& store_directory, const NodeEntry& node) {
    store.change_settings([&](Settings& settings) {
        // The same node again sets its zone and weight, and takes back a drain.
        if (const auto known = std::ranges::find(settings.nodes, node.name, &NodeEntry::name);
            known != settings.nodes.end() && known->location == node.location) {
            const NodeEntry changed{node.name, node.location, known->identity, node.zone, node.weight};
            if (std::tie(known->zone, known->weight) != std::tie(node.zone, node.weight)) {
                // `recover` goes by the stamp.
                const std::shared_ptr<Node> opened = store.open_node(*known);
                expect_stamp(opened->admin().describe().stamp, settings.store, *known);
                opened->admin().write_stamp(stamp_for(settings, changed));
            }
            *known = changed;
            return;
        }
        take_in(store, store_directory, settings, node);
    });
}

void replace_node(Store& store, const std::string& store_directory, const std::string& name,
                  const std::string& location) {
    store.change_settings([&](Settings& settings) {
        if (has_departed(store, name)) {
            take_in(store, store_directory, settings, {name, location, ""});
            return;
        }
        NodeEntry& node = node_named(settings, name);
        NodeEntry next = node;
        next.location = location;
        if (const auto stamp = store.open_node(next)->admin().describe().stamp;
            stamp && stamp->identity == node.identity) {
            node = std::move(next); // The same disk, perhaps at a new place.
            return;
        }
        expect_dispensable(store, name);
        Settings others = settings;
        std::erase(others.nodes, node);
        expect_fresh_nodes(store_directory, others, {next}, opener_of(store));
        node = stamp_node(others, std::move(next), opener_of(store));
    });
}

Settings with_draining(Settings settings, const std::string& name) {
    node_named(settings, name).is_draining = true;
    if (const auto left =
            static_cast<std::size_t>(std::ranges::count(settings.nodes, false, &NodeEntry::is_draining));
        left < settings.replicas) {
        throw Error(Fault::bad_request,
                    concat("without ", quote(name), ", ", settings.replicas, " replicas would not fit on ",
                           left, " node(s)"),
                    "add another node first; see: git maka node add -h");
    }
    return settings;
}

bool is_member_of_any(Store& store, const std::string& node) {
    return std::ranges::any_of(store.records(), [&](const auto& entry) {
        return !entry.second.state.is_gone && entry.second.state.has_member(node);
    });
}

Removal retire_node(Store& store, const std::string& name) {
    // The long wait comes first, so that it holds up no other change to the settings.
    wait_for_lease_holders(store);
    bool is_off = false;
    store.change_settings([&](Settings& settings) {
        const auto node = std::ranges::find(settings.nodes, name, &NodeEntry::name);
        if (node != settings.nodes.end() && !node->is_draining) {
            throw Error(Fault::bad_request, concat("the drain of ", quote(name), " has been called off"));
        }
        wait_for_lease_holders(store);
        is_off = !is_member_of_any(store, name);
        if (is_off && node != settings.nodes.end()) {
            settings.nodes.erase(node);
        }
    });
    return is_off ? Removal::complete : Removal::incomplete;
}

bool has_departed(Store& store, const std::string& name) {
    return std::ranges::count(store.node_names(), name) == 0 && is_member_of_any(store, name);
}

} // namespace maka::store
