// The rules that a repository's record carries, and how they judge a push.
#pragma once

#include "admission/grants.h"
#include "admission/reason.h"
#include "git/base/config.h"
#include "store/model/node.h"

#include <map>

namespace maka::store {

// The settings of `config` that a record can carry. Throws `bad_config` or `bad_grant` for a bad value.
std::vector<catalog::PolicyEntry> policy_in(const git::Config& config);
// Replaces all values of the key; no value removes them. Also throws for a key that stores do not honour.
void set_policy(std::vector<catalog::PolicyEntry>& policy, std::string_view key,
                const std::optional<std::string>& value);
// The key in lower case; throws `bad_config` if stores do not honour it.
std::string policy_key(std::string_view key);

admission::Grants grants_of(const State& state);

struct Update {
    std::string name;
    git::RefValue from;
    std::optional<Target> to;
    admission::Action action;
    bool names_commit = true;
    // Its history ends at a boundary of a shallow clone, and the repository lacks the rest.
    bool is_cut_off = false;
};

struct Rejection {
    // Git's words. Empty if the ref no longer has the old value, or with a refusal.
    std::string_view message = {};
    std::optional<admission::Refusal> refusal = std::nullopt;
};

struct Judgement {
    std::vector<Change> accepted;
    std::map<std::string, Rejection> rejected;
};

// If the push is `atomic` and any ref is rejected, none is accepted.
Judgement judge_updates(const std::string& name, const State& state, const admission::Grants& grants,
                        const RefTable& refs, const std::vector<Update>& updates, bool atomic);

} // namespace maka::store
