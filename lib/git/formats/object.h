// Git's four kinds of object, parsed as far as a transfer needs. What does not parse throws `damaged_object`.
#pragma once

#include "git/base/object_id.h"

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

struct Tag {
    ObjectId target;
    // What the tag says that its target is.
    ObjectType type;
};

// `parse_commit` and `parse_tag` refuse what git's own parsers refuse.
Commit parse_commit(const ObjectId& id, const Object& object);
Tag parse_tag(const ObjectId& id, const Object& object);
// Reads only the first line, so a tag that is otherwise malformed can still be listed.
ObjectId target_of_tag(const ObjectId& id, const Object& object);

// Throws unless an object is what the commit, tree or tag that points to it says.
void expect_type(const ObjectId& id, ObjectType actual, ObjectType linked);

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
