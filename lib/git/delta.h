// Git's delta encoding, for objects that have no stored delta to reuse. libgit2 keeps its encoder private.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace maka::git {

// Nothing unless the delta is less than half the size of `target`. Neither may reach 4 GiB.
std::optional<std::string> make_delta(std::string_view base, std::string_view target);

} // namespace maka::git
