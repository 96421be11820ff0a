// What repositories and nodes may be called. No such name climbs out of a node, and since Maka's own files
// there start with a dot, none collides with them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace maka::store {

// The name as the user typed it, less `.git` and slashes at its end. Throws `bad_name`.
std::string repository_name(std::string_view typed);
// Also true of the names that removed repositories get.
bool is_repository_name(std::string_view name);
// Throws `bad_name`.
void expect_node_name(std::string_view name);

// Each `<name>` for which there is a directory `<directory>/<name><suffix>`.
std::vector<std::string> names_below(const std::string& directory, std::string_view suffix);

// Where the catalog keeps a repository's record.
constexpr std::string_view record_prefix = "repository/";
std::string record_key(std::string_view name);

// The names of removed repositories start with this. No name that a user can type does.
constexpr std::string_view removed_prefix = "+removed/";

// The command that verifies a repository, for a hint.
std::string verify_command(const std::string& name);

} // namespace maka::store
