#include "git/base/config.h"

#include "platform/base/error.h"
#include "platform/base/text.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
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
    const std::string word = to_lower(value.value_or("true"));
    if (word == "true" || word == "yes" || word == "on") {
        return true;
    }
    if (word.empty() || word == "false" || word == "no" || word == "off") {
        return false;
    }
    const auto number = parse_number(value, INT32_MAX);
    return number ? std::optional(*number != 0) : std::nullopt;
}

std::optional<std::int64_t> parse_number(const std::optional<std::string>& value, std::int64_t largest) {
    constexpr std::array<std::string_view, 4> units = {"", "k", "m", "g"};
    const std::string text = to_lower(value.value_or(""));
    char* end = nullptr;
    errno = 0;
    const std::int64_t number = std::strtoll(text.c_str(), &end, 0);
    const auto* unit = std::ranges::find(units, std::string_view(end));
    if (errno != 0 || end == text.c_str() || unit == units.end()) {
        return std::nullopt;
    }
    const std::int64_t factor = std::int64_t{1} << (10 * (unit - units.begin()));
    const bool fits = number <= largest / factor && number >= -largest / factor;
    return fits ? std::optional(number * factor) : std::nullopt;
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
    const auto result = parse_number(entry->value);
    if (!result) {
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
