// Finding and reading configuration. Git itself is asked wherever it might see it differently: unusual syntax
// or includes, an unknown `GIT_*` variable, and a system file whose place is not known.
// Keys of the repository's format are left out where git ignores them.
#pragma once

#include "git/base/config.h"
#include "git/base/layout.h"

#include <optional>
#include <string>

namespace maka::git {

// What the user's git sees: every scope, `git -c` included.
Config read_client_config(const std::optional<Layout>& repository);

// What a git started on the remote's side sees: nothing from the command line.
Config read_remote_config(const Layout& repository);

// Expands a leading `~`, `~user` or `%(prefix)`. Nothing if there is no such home directory.
std::optional<std::string> expand_path(const std::string& path);

} // namespace maka::git
