// Git's C-style quoting, as in option values, status lines and alternates files.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace maka::git {

// Text that does not start with a double quote stands for itself. Returns nothing if the quoting is broken.
std::optional<std::string> c_unquote(std::string_view text);
std::string c_quote(std::string_view text);

} // namespace maka::git
