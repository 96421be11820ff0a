// Git configuration, as a list of entries in the order in which git reads them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace maka::git {

enum class Scope { system, global, local, worktree, command };

std::string_view name_of(Scope scope);

struct ConfigEntry {
    Scope scope;
    // Section and name are in lower case; a subsection keeps its own.
    std::string key;
    // There is no value for a key with no `=`, which git takes for true.
    std::optional<std::string> value;
    // In the local scope: from a file that the repository's config file includes.
    bool is_included = false;
};

// Lower-cases the section and the name, as git does.
std::string canonical_key(std::string_view key);
// Both parsers read a value as git does, and return nothing for one that git would reject.
std::optional<bool> parse_boolean(const std::optional<std::string>& value);
// The number is decimal, octal or hexadecimal, with k, m or g for a unit, and at most `largest` from zero.
std::optional<std::int64_t> parse_number(const std::optional<std::string>& value,
                                         std::int64_t largest = INT64_MAX);

// Keys may be given in any case. The last entry wins. A value of the wrong type throws `bad_config`.
class Config {
public:
    Config() = default;
    explicit Config(std::vector<ConfigEntry> entries) : entries_(std::move(entries)) {}

    [[nodiscard]] const std::vector<ConfigEntry>& entries() const { return entries_; }
    [[nodiscard]] std::vector<ConfigEntry> all(std::string_view key) const;
    [[nodiscard]] const ConfigEntry* find(std::string_view key) const;

    [[nodiscard]] std::optional<std::string> text(std::string_view key) const;
    [[nodiscard]] std::optional<bool> boolean(std::string_view key) const;
    [[nodiscard]] std::optional<std::int64_t> integer(std::string_view key) const;

    // Only what the repository's own files say.
    [[nodiscard]] Config own() const;

private:
    std::vector<ConfigEntry> entries_;
};

} // namespace maka::git
