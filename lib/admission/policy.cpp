#include "admission/policy.h"

#include "git/repo/config_files.h"
#include "git/repo/config_syntax.h"
#include "git/repo/settings.h"
#include "platform/base/filesystem.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#include <algorithm>

namespace maka::admission {
namespace {

using platform::environment_variable;

bool covers(std::string_view setting, std::string_view git_dir) {
    if (setting == "*") {
        return true;
    }
    const bool whole_tree = setting.ends_with("/*");
    // Git looks for an optional path as it is written, so it never finds a pattern.
    if (!whole_tree) {
        take_prefix(setting, git::optional_path_prefix);
    }
    const auto path = git::expand_path(std::string(setting.substr(0, setting.size() - (whole_tree ? 1 : 0))));
    std::string real;
    if (!path || !platform::is_absolute(*path) || platform::get_real_path(*path, real)) {
        return false;
    }
    return whole_tree ? git_dir != real && platform::is_within(git_dir, real)
                      : git_dir == real || git_dir == platform::join(real, ".git");
}

} // namespace

Policy::Policy(const git::Config& config, std::string_view remote_name)
    : roots(config),
      needs_root_or_alias(git::parse_boolean(environment_variable("GIT_PROTOCOL_FROM_USER")) != true &&
                          to_lower(config.text("protocol.file.allow").value_or("")) != "always"),
      lock_timeout(setting::lock_timeout.read(config)) {
    if (const auto list = setting::allow_variable.read()) {
        grants.add({*list, setting::allow_variable.name});
    }
    grants.add(config, setting::allow.name);
    grants.add(config, setting::remote_allow.name_for(remote_name));

    for (const git::ConfigEntry& entry : config.all(setting::pass_env.name)) {
        const std::string list = entry.value.value_or("");
        for (const std::string_view glob : split(list, ',')) {
            passed_variables.emplace_back(trim(glob));
        }
    }
    for (const git::ConfigEntry& entry : config.all("safe.directory")) {
        // A repository cannot vouch for another.
        if (entry.scope == git::Scope::local || entry.scope == git::Scope::worktree) {
            continue;
        }
        if (entry.value.value_or("").empty()) {
            safe_directories.clear();
        } else {
            safe_directories.push_back(*entry.value);
        }
    }
}

bool Policy::trusts(unsigned owner, const std::string& git_dir) const {
    const unsigned user = platform::current_user();
    return owner == user ||
           (user == 0 && parse_integer(environment_variable("SUDO_UID").value_or("")) == owner) ||
           std::ranges::any_of(safe_directories,
                               [&](const std::string& setting) { return covers(setting, git_dir); });
}

} // namespace maka::admission
