// The rules that a repository's record carries: its policy.
#pragma once

#include "admission/grants.h"
#include "git/base/config.h"
#include "receive/judge.h"
#include "store/model/node.h"

namespace maka::store {

// The settings of `config` that a record can carry. Throws `bad_config` or `bad_grant` for a bad value.
std::vector<catalog::PolicyEntry> policy_in(const git::Config& config);
// Replaces all values of the key; no value removes them. Also throws for a key that stores do not honour.
void set_policy(std::vector<catalog::PolicyEntry>& policy, std::string_view key,
                const std::optional<std::string>& value);
// The key in lower case; throws `bad_config` if stores do not honour it.
std::string policy_key(std::string_view key);

admission::Grants grants_of(const State& state);

// The rules of the repository `name` in that state.
receive::Rules rules_of(const std::string& name, const State& state);

// What accepted updates do to `refs`, in the form that replicas take.
std::vector<Change> changes_for(const std::vector<receive::Update>& accepted, const RefTable& refs);

} // namespace maka::store
