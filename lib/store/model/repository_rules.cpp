#include "store/model/repository_rules.h"

#include "git/repo/settings.h"
#include "platform/base/error.h"
#include "platform/base/text.h"

#include <algorithm>

namespace maka::store {
namespace {

constexpr std::string_view accept_key = setting::accept.name;
constexpr std::string_view deny_deletes_key = "receive.denydeletes";
constexpr std::string_view deny_force_key = "receive.denynonfastforwards";

bool is_set(const State& state, std::string_view key) {
    return std::ranges::count(state.policy, catalog::PolicyEntry{std::string(key), "true"}) > 0;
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

receive::Rules rules_of(const std::string& name, const State& state) {
    return {.repository = name,
            .storage = receive::RefStorage::table,
            .head = state.head,
            .grants = grants_of(state),
            .denies_deletes = is_set(state, deny_deletes_key),
            .denies_non_fast_forwards = is_set(state, deny_force_key)};
}

std::vector<Change> changes_for(const std::vector<receive::Update>& accepted, const RefTable& refs) {
    std::vector<Change> changes;
    changes.reserve(accepted.size());
    for (const receive::Update& update : accepted) {
        changes.push_back({update.name, update.from ? refs.find(update.name) : std::nullopt,
                           update.to ? std::optional(Target{*update.to, update.peeled}) : std::nullopt});
    }
    return changes;
}

} // namespace maka::store
