// The part of git's config syntax that every git reads alike. For anything else, errors included, these give
// nothing, and git must be asked. libgit2 reads continued lines, quotes and blanks otherwise than git does.
#pragma once

#include "git/base/config.h"

#include <optional>
#include <string_view>
#include <vector>

namespace maka::git {

// A file's own entries; includes are not followed. In a value that only holds a command or a format, such as
// an alias, an unquoted tab stays a tab, though git before 2.45 makes it a space.
std::optional<std::vector<ConfigEntry>> parse_config(std::string_view text, Scope scope);

// The value of GIT_CONFIG_PARAMETERS, in which `git -c` hands settings down.
std::optional<std::vector<ConfigEntry>> parse_config_parameters(std::string_view text);

bool is_valid_config_key(std::string_view key);

// From git 2.52, a path with this prefix counts as not set if there is no such file.
constexpr std::string_view optional_path_prefix = ":(optional)";

// Whether the path starts as `:(optional)` and `%(prefix)` do, whose meaning depends on the git that reads
// it.
bool has_path_keyword(std::string_view path);

} // namespace maka::git
