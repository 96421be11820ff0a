// Which names a ref may have, and what a short name stands for.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace maka::git {

// The rules of `git check-ref-format --allow-onelevel`. libgit2's own check differs from them, and allocates
// for each of what may be a million names.
bool is_valid_ref_name(std::string_view name);

inline bool is_valid_full_ref_name(std::string_view name) {
    return name.starts_with("refs/") && is_valid_ref_name(name);
}

// Each ref that git would take `name` for in a refspec.
std::vector<std::string> full_names_for(std::string_view name);

// What GIT_NAMESPACE puts before each ref's name on the remote's side; empty if it is not set.
std::string namespace_prefix();

} // namespace maka::git
