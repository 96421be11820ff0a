// What the catalog holds: the store's settings, and one small record for each repository.
#pragma once

#include "git/base/object_id.h"
#include "platform/base/unless_fault.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace maka::catalog {

// A lease's fencing token. Each is greater than all that were granted before for the same name.
struct Token {
    std::uint64_t epoch = 0;
    std::uint64_t counter = 0;

    auto operator<=>(const Token&) const = default; // NOLINT(modernize-use-nullptr): it has no 0 in it.
    [[nodiscard]] std::string text() const { return std::to_string(epoch) + "." + std::to_string(counter); }
};

// One git config setting that a repository's record carries.
struct PolicyEntry {
    // In lower case.
    std::string key;
    std::string value;
    bool operator==(const PolicyEntry&) const = default;
};

// A repository as one transaction leaves it. Each replica keeps the last one that it has applied.
struct State {
    // Tells apart repositories that have had the same name.
    std::string identity;
    git::HashAlgorithm hash = git::HashAlgorithm::sha1;
    // The names of the nodes that keep a replica.
    std::vector<std::string> members = {};
    std::vector<PolicyEntry> policy = {};
    // The branch that HEAD names.
    std::string head = {};
    std::uint64_t generation = 0;
    // The checksum of the refs and `head`.
    std::string checksum = {};
    std::string transaction = {};
    std::string previous_transaction = {};
    Token token = {};
    // The repository's first name. Its nodes are chosen by this, so that renaming it moves nothing.
    std::string placement_key = {};
    // The token under which an earlier repository gave up this name, if a node may still have a replica of
    // that repository.
    Token name_freed = {};
    // For a repository that has been removed: what it was called, and the token under which it was removed.
    std::string former_name = {};
    Token removal = {};
    // Once a rename has begun: the new name, and the identity there. No push is taken from then on.
    std::string moved_to = {};
    std::string successor = {};
    // Only a marker is left, which keeps a node that was away from bringing the repository back.
    bool is_gone = false;

    bool operator==(const State&) const = default;
    [[nodiscard]] bool has_member(const std::string& node) const {
        return std::find(members.begin(), members.end(), node) != members.end();
    }
    [[nodiscard]] std::size_t majority() const { return members.size() / 2 + 1; }
};

// The catalog's entry for one repository. It is the truth about which state is decided.
struct Record {
    State state;
    // Members that neither serve reads nor vote until they are repaired.
    std::set<std::string> damaged = {};
    bool operator==(const Record&) const = default;
};

struct NodeEntry {
    std::string name;
    // Empty for a node that `recover` was told is lost.
    std::string location;
    // The node's stamp holds this too, so that an emptied or swapped disk is not taken for it.
    std::string identity;
    // Nodes that may fail together share a zone. Empty for a node that stands alone.
    std::string zone = {};
    // The node's share of the replicas, relative to the others' weights.
    double weight = 1;
    bool is_draining = false;
    bool operator==(const NodeEntry&) const = default;
};

struct Settings {
    // The store's identity.
    std::string store;
    std::uint64_t epoch = 1;
    std::size_t replicas = 3;
    std::vector<NodeEntry> nodes = {};
    // The URL of the catalog that has taken over from this one.
    std::string moved_to = {};
    // Rises with each change of the settings within an epoch.
    std::uint64_t revision = 0;
    // `recover` has begun, and may not have written every record yet.
    bool is_recovering = false;

    bool operator==(const Settings&) const = default;
    [[nodiscard]] bool is_newer_than(const Settings& other) const {
        return std::pair(epoch, revision) > std::pair(other.epoch, other.revision);
    }
};

// Decoding throws `unknown_format` for a later version, and `damaged_state` for what fails its checksum or
// does not parse.
std::string encode(const Record& record);
std::string encode(const Settings& settings);
Record decode_record(std::string_view text);
Settings decode_settings(std::string_view text);

// What `read` returns, which is an optional; nothing if it throws `damaged_state`.
template <typename Read>
auto unless_damaged(const Read& read) {
    return unless_fault(Fault::damaged_state, read);
}

} // namespace maka::catalog
