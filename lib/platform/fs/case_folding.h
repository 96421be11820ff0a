// Filesystems that take several spellings of a name for the same. Each has its own rules, so these functions
// try the filesystem itself.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace maka::platform {

// Whether the directory ignores ASCII case. It must hold `entry`, a name with lower-case letters.
bool folds_case(const std::string& directory, std::string_view entry);

// The start of `relative`, as it is stored below `directory`, if that differs in ASCII case.
std::optional<std::string> other_spelling(const std::string& directory, std::string_view relative);

} // namespace maka::platform
