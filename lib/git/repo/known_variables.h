// The allow-list of `GIT_*` variables: those that Maka honours, or that cannot change a transfer's result.
#pragma once

#include <optional>
#include <string>

namespace maka::git {

// The name of a variable that is set and is not on the list. It may give git other config, refs or objects
// than the files show, so only git can be trusted with the local repository.
std::optional<std::string> first_unknown_variable();

} // namespace maka::git
