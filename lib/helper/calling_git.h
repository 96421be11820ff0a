// The git that started this helper. Its command line holds what the helper protocol leaves out.
#pragma once

#include "platform/process/process_table.h"

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace maka::helper {

// That git's process; nothing if the system hides it.
const std::optional<platform::ProcessInfo>& calling_git();

// The arguments that follow `command`, such as "push". Nothing if git is running another command.
std::optional<std::span<const std::string>> arguments_of_git(std::string_view command);

// Whether `command` may have been given the option, in full or abbreviated, or as `letter` among other short
// ones. It errs toward yes.
bool git_has_option(std::string_view command, std::string_view option, char letter = '\0');

} // namespace maka::helper
