// The user config that `git maka setup` writes.
#pragma once

#include "git/base/config.h"

#include <string>
#include <vector>

namespace maka::cli {

// The keys that `setup` writes and that are not in force in `config`.
std::vector<std::string> missing_setup(const git::Config& config);

} // namespace maka::cli
