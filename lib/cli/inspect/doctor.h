// `maka-inspect --doctor`: is the installation sound, and what have writers left in a repository?
#pragma once

#include "cli/common/output.h"

#include <optional>
#include <string>

namespace maka::cli {

// Without a `target` it looks at the repository around the current directory, if any. Returns the exit code.
int run_doctor(const std::optional<std::string>& target, OutputFormat format);

} // namespace maka::cli
