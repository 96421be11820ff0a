// The user's side of admission: read once, when a program starts.
#pragma once

#include "admission/grants.h"
#include "admission/roots.h"
#include "git/base/config.h"
#include "platform/base/system.h"

#include <string>
#include <string_view>
#include <vector>

namespace maka::admission {

struct Policy {
    // `remote_name` picks `remote.<name>.makaAllow`. Throws `bad_grant` or `bad_config`.
    Policy(const git::Config& config, std::string_view remote_name);

    // Whether a repository that `owner` owns may be used, by git's `safe.directory` rules.
    [[nodiscard]] bool trusts(unsigned owner, const std::string& git_dir) const;

    Grants grants;
    Roots roots;
    // The user did not type the URL, and has not allowed all such URLs.
    bool needs_root_or_alias;
    platform::Duration lock_timeout;
    std::vector<std::string> passed_variables;
    std::vector<std::string> safe_directories;
};

} // namespace maka::admission
