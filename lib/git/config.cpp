#include "git/config.h"

#include "git/libgit2.h"
#include "platform/error.h"
#include "platform/text.h"

#include <git2/config.h>

#include <algorithm>
#include <array>
#include <iterator>

namespace maka::git {
namespace {

[[noreturn]] void wrong_type(const ConfigEntry& entry, std::string_view type) {
    throw Error(Fault::bad_config, concat(entry.key, " in the ", name_of(entry.scope), " config is ",
                                          quote(entry.value.value_or("")), ", which is not ", type));
}

} // namespace

std::string_view name_of(Scope scope) {
    constexpr std::array<std::string_view, 5> names = {"system", "global", "local", "worktree", "command"};
    return names.at(static_cast<std::size_t>(scope));
}

std::string canonical_key(std::string_view key) {
    std::string result = to_lower(key);
    const std::size_t first_dot = key.find('.');
    if (const std::size_t length = key.rfind('.') - first_dot; length > 0) {
        result.replace(first_dot, length, key.substr(first_dot, length));
    }
    return result;
}

std::optional<bool> parse_boolean(const std::optional<std::string>& value) {
    start_libgit2();
    int result = 1;
    if (value && git_config_parse_bool(&result, value->c_str()) < 0) {
        return std::nullopt;
    }
    return result != 0;
}

std::vector<ConfigEntry> Config::all(std::string_view key) const {
    const std::string wanted = canonical_key(key);
    std::vector<ConfigEntry> found;
    std::ranges::copy_if(entries_, std::back_inserter(found),
                         [&](const ConfigEntry& entry) { return entry.key == wanted; });
    return found;
}

const ConfigEntry* Config::find(std::string_view key) const {
    const auto found =
        std::ranges::find(entries_.rbegin(), entries_.rend(), canonical_key(key), &ConfigEntry::key);
    return found == entries_.rend() ? nullptr : &*found;
}

std::optional<std::string> Config::text(std::string_view key) const {
    const ConfigEntry* entry = find(key);
    return entry == nullptr ? std::nullopt : std::optional(entry->value.value_or(""));
}

std::optional<bool> Config::boolean(std::string_view key) const {
    const ConfigEntry* entry = find(key);
    if (entry == nullptr) {
        return std::nullopt;
    }
    const auto result = parse_boolean(entry->value);
    if (!result) {
        wrong_type(*entry, "true or false");
    }
    return result;
}

std::optional<std::int64_t> Config::integer(std::string_view key) const {
    const ConfigEntry* entry = find(key);
    if (entry == nullptr) {
        return std::nullopt;
    }
    start_libgit2();
    std::int64_t result = 0;
    if (git_config_parse_int64(&result, std::string(trim(entry->value.value_or(""))).c_str()) < 0) {
        wrong_type(*entry, "a number");
    }
    return result;
}

Config Config::own() const {
    std::vector<ConfigEntry> found;
    std::ranges::copy_if(entries_, std::back_inserter(found), [](const ConfigEntry& entry) {
        return entry.scope == Scope::local || entry.scope == Scope::worktree;
    });
    return Config(std::move(found));
}

} // namespace maka::git
