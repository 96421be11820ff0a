// Changes to a store's list of nodes.
#pragma once

#include "store/commit/store.h"

namespace maka::store {

// `<name>=<location>`, where a local location is made absolute. Throws `bad_name` or `bad_url`.
catalog::NodeEntry parse_node(std::string_view typed);
std::string canonical_location(std::string_view typed);
// Both setters throw `bad_config` for an impossible value.
void set_zone(catalog::NodeEntry& node, std::string_view typed);
void set_weight(catalog::NodeEntry& node, std::string_view typed);

// Throws `bad_request` unless each of `fresh` can become a node beside those of `settings`: unstamped, with a
// name and a directory of its own. Warns about those that share a device.
void expect_fresh_nodes(const std::string& store_directory, const catalog::Settings& settings,
                        const std::vector<catalog::NodeEntry>& fresh, const Store::NodeOpener& open_node);
// Makes the node's directory and writes its stamp. Returns the entry with the node's new identity.
catalog::NodeEntry stamp_node(const catalog::Settings& settings, catalog::NodeEntry node,
                              const Store::NodeOpener& open_node);

// `add_node` and `replace_node` can be killed and run again.
void add_node(Store& store, const std::string& store_directory, const catalog::NodeEntry& node);
// The new node starts empty, and counts for a repository once that is repaired.
void replace_node(Store& store, const std::string& store_directory, const std::string& name,
                  const std::string& location);

// The settings as they are once the node takes no more replicas. Throws if too few would be left.
catalog::Settings with_draining(catalog::Settings settings, const std::string& name);
bool is_member_of_any(Store& store, const std::string& node);

// Whether a step that may have to leave something behind for a later run has removed all of it.
enum class Removal { complete, incomplete };

// Takes a drained node off the list, unless it is still some repository's member. This first waits for the
// commands that may have chosen the node before its drain began.
Removal retire_node(Store& store, const std::string& name);

bool has_departed(Store& store, const std::string& name);

} // namespace maka::store
