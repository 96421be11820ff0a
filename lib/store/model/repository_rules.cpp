#include "store/model/repository_rules.h"

#include "admission/operation_layer.h"
#include "platform/base/error.h"
#include "platform/base/text.h"

#include <algorithm>
#include <array>
#include <set>

namespace maka::store {
namespace {

using admission::Action;

constexpr std::string_view accept_key = "maka.accept";
constexpr std::string_view deny_deletes_key = "receive.denydeletes";
constexpr std::string_view deny_force_key = "receive.denynonfastforwards";

bool is_set(const State& state, std::string_view key) {
    return std::ranges::count(state.policy, catalog::PolicyEntry{std::string(key), "true"}) > 0;
}

// A clone could not check such a name out.
bool is_too_long(std::string_view name) {
    constexpr std::size_t longest_part = 250;
    constexpr std::size_t longest_ref = 3000;
    return name.size() > longest_ref || std::ranges::any_of(split(name, '/'), [](std::string_view part) {
               return part.size() > longest_part;
           });
}

std::string_view objection_to(const State& state, const Update& update) {
    const bool is_branch = update.name.starts_with("refs/heads/");
    if (update.is_cut_off) {
        return "shallow update not allowed";
    }
    if (update.to && (std::ranges::count(update.name, '/') < 2 || git::is_per_worktree_ref(update.name) ||
                      is_too_long(update.name))) {
        return "funny refname";
    }
    if (update.to && is_branch && !update.names_commit) {
        return "failed to update ref";
    }
    if (!update.to && is_branch && is_set(state, deny_deletes_key)) {
        return "deletion prohibited";
    }
    if (!update.to && update.from && update.name == state.head) {
        return "deletion of the current branch prohibited";
    }
    return update.action == Action::force && is_branch && is_set(state, deny_force_key) ? "non-fast-forward"
                                                                                        : "";
}

// Among the new refs the first of two that conflict stays, as with git.
void reject_name_conflicts(const RefTable& refs, Judgement& judgement) {
    std::vector<Change> deletions;
    std::ranges::copy_if(judgement.accepted, std::back_inserter(deletions),
                         [](const Change& change) { return !change.to; });
    const git::RefSnapshot remaining =
        (deletions.empty() ? refs : refs.with(std::move(deletions))).snapshot();
    std::set<std::string, std::less<>> created;
    std::erase_if(judgement.accepted, [&](const Change& change) {
        if (change.from || !change.to) {
            return false;
        }
        const std::string_view name = change.name;
        const auto below = created.lower_bound(change.name + "/");
        bool conflicts = remaining.conflicts_with(name) ||
                         (below != created.end() && below->starts_with(change.name + "/"));
        for (std::size_t slash = name.find('/'); slash != std::string_view::npos;
             slash = name.find('/', slash + 1)) {
            conflicts = conflicts || created.contains(name.substr(0, slash));
        }
        if (conflicts) {
            judgement.rejected[change.name] = {"refname conflict"};
        } else {
            created.insert(change.name);
        }
        return conflicts;
    });
}

} // namespace

std::string policy_key(std::string_view key) {
    std::string lower = to_lower(trim(key));
    if (lower != accept_key && lower != deny_deletes_key && lower != deny_force_key) {
        throw Error(Fault::bad_config, concat("a store does not honour ", quote(key)),
                    "it honours receive.denyNonFastForwards, receive.denyDeletes and maka.accept");
    }
    return lower;
}

std::vector<catalog::PolicyEntry> policy_in(const git::Config& config) {
    std::vector<catalog::PolicyEntry> policy;
    for (const std::string_view key : {deny_deletes_key, deny_force_key}) {
        if (const auto value = config.boolean(key)) {
            policy.push_back({std::string(key), *value ? "true" : "false"});
        }
    }
    admission::Grants().add(config, accept_key);
    for (const git::ConfigEntry& entry : config.all(accept_key)) {
        policy.push_back({entry.key, entry.value.value_or("")});
    }
    return policy;
}

void set_policy(std::vector<catalog::PolicyEntry>& policy, std::string_view key,
                const std::optional<std::string>& value) {
    const std::string known = policy_key(key);
    std::erase_if(policy, [&](const catalog::PolicyEntry& entry) { return entry.key == known; });
    if (value) {
        policy.push_back(
            policy_in(git::Config({{git::Scope::command, known, std::string(trim(*value))}})).at(0));
    }
}

admission::Grants grants_of(const State& state) {
    admission::Grants grants;
    for (const auto& [key, value] : state.policy) {
        if (key == accept_key) {
            grants.add({value, "the repository's maka.accept"});
        }
    }
    return grants;
}

Judgement judge_updates(const std::string& name, const State& state, const admission::Grants& grants,
                        const RefTable& refs, const std::vector<Update>& updates, bool atomic) {
    Judgement judgement;
    for (const Update& update : updates) {
        const std::optional<Target> from = refs.find(update.name);
        if (auto refusal = check_granted(grants, update.action, update.name, name)) {
            judgement.rejected[update.name] = {.refusal = std::move(refusal)};
        } else if (const std::string_view objection = objection_to(state, update); !objection.empty()) {
            judgement.rejected[update.name] = {objection};
        } else if ((from ? git::RefValue(from->id) : std::nullopt) != update.from) {
            judgement.rejected[update.name] = {};
        } else {
            judgement.accepted.push_back({update.name, from, update.to});
        }
    }
    reject_name_conflicts(refs, judgement);
    if (atomic && !judgement.rejected.empty()) {
        judgement.accepted.clear();
    }
    return judgement;
}

} // namespace maka::store
