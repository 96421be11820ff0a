// Git's four kinds of object, parsed as far as a transfer needs. What does not parse throws `damaged_object`.
#pragma once

#include "git/object_id.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace maka::git {

// The values are those that a pack stores.
enum class ObjectType : std::uint8_t { commit = 1, tree = 2, blob = 3, tag = 4 };

std::string_view name_of(ObjectType type);
std::optional<ObjectType> type_named(std::string_view name);

struct Object {
    ObjectType type;
    std::string data;
};

// "<type> <size>" and a NUL: an id is the hash of this and the data.
std::string header_of(ObjectType type, std::uint64_t size);
ObjectId id_of(const Object& object, HashAlgorithm hash);

[[noreturn]] void damaged_object(const ObjectId& id, std::string_view problem);

struct Commit {
    ObjectId tree;
    std::vector<ObjectId> parents = {};
    std::int64_t time = 0;
};

Commit parse_commit(const ObjectId& id, const Object& object);
ObjectId target_of_tag(const ObjectId& id, const Object& object);

struct TreeEntry {
    enum class Kind { blob, tree, submodule };
    Kind kind;
    std::string_view name;
    ObjectId id;
};

// Removes and returns the first entry of a tree's data, which must not be empty.
TreeEntry take_tree_entry(const ObjectId& tree, std::string_view& entries);
// The order of entries in a tree, where a directory's name counts as ending in a slash.
int compare_entries(const TreeEntry& left, const TreeEntry& right);

} // namespace maka::git
