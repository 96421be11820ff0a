// What the catalog holds: the store's settings, and one small record for each repository.
#pragma once

#include "git/base/object_id.h"
#include "platform/base/error.h"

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
    // Of the refs and `head`.
    std::string checksum = {};
    std::string transaction = {};
    std::string previous_transaction = {};
    Token token = {};
    // What its nodes are chosen by: its first name, so that renaming it moves nothing.
    std::string placement_key = {};
    // When the last repository of this name was purged or renamed, if a node may still have a replica of that
    // one.
    Token name_freed = {};
    // For a repository that has been removed: what it was called, and when that was.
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
    // Also in the node's stamp, so that an emptied or swapped disk is not taken for it.
    std::string identity;
    // Nodes that may fail together share one. Empty for a node that stands alone.
    std::string zone = {};
    // Its share of the replicas.
    double weight = 1;
    bool is_draining = false;
    bool operator==(const NodeEntry&) const = default;
};

struct Settings {
    std::string store;
    std::uint64_t epoch = 1;
    std::size_t replicas = 3;
    std::vector<NodeEntry> nodes = {};
    // The URL of the catalog that has taken over from this one.
    std::string moved_to = {};
    // Rises with each change within an epoch.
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
auto unless_damaged(const Read& read) -> decltype(read()) {
    try {
        return read();
    } catch (const Error& error) {
        if (error.fault() != Fault::damaged_state) {
            throw;
        }
        return std::nullopt;
    }
}

} // namespace maka::catalog
