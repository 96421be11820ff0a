#include "git/repo/config_syntax.h"

#include "platform/base/text.h"

#include <algorithm>
#include <array>

namespace maka::git {
namespace {

constexpr std::string_view config_blanks = " \t";
constexpr std::string_view section_characters =
    ".-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
constexpr std::string_view name_characters = section_characters.substr(1);
constexpr std::string_view name_initials = section_characters.substr(section_characters.find('A'));

std::string_view take_run_of(std::string_view& text, std::string_view characters) {
    const std::string_view run = text.substr(0, text.find_first_not_of(characters));
    text.remove_prefix(run.size());
    return run;
}

bool is_variable_name(std::string_view name) {
    return name.find_first_of(name_initials) == 0 &&
           name.find_first_not_of(name_characters) == std::string_view::npos;
}

// Every line of the result ends with LF alone. Nothing if there is a NUL, or a CR that ends no line.
std::optional<std::string> with_plain_line_ends(std::string_view text) {
    take_prefix(text, "\xEF\xBB\xBF");
    std::string plain;
    for (; !text.empty(); text.remove_prefix(1)) {
        if (text.starts_with("\r\n")) {
            continue;
        }
        if (text.front() == '\r' || text.front() == '\0') {
            return std::nullopt;
        }
        plain += text.front();
    }
    return plain + "\n";
}

// What follows `[`, up to `]`. The result ends with a dot.
std::optional<std::string> take_section(std::string_view& text) {
    std::string section = to_lower(take_run_of(text, section_characters)) + ".";
    if (section.starts_with('.')) {
        return std::nullopt;
    }
    if (!take_run_of(text, config_blanks).empty()) {
        if (!take_prefix(text, "\"")) {
            return std::nullopt;
        }
        for (; !take_prefix(text, "\""); text.remove_prefix(1)) {
            take_prefix(text, "\\");
            if (text.starts_with('\n')) {
                return std::nullopt;
            }
            section += text.front();
        }
        section += '.';
    }
    return take_prefix(text, "]") ? std::optional(std::move(section)) : std::nullopt;
}

// People continue these sections' values over lines that they indent with tabs, and Maka acts on none of
// them.
bool only_holds_commands(std::string_view section) {
    constexpr std::array<std::string_view, 10> sections = {"alias",  "credential", "diff",  "difftool",
                                                           "filter", "format",     "merge", "mergetool",
                                                           "pager",  "pretty"};
    return std::ranges::count(sections, take_until(section, '.')) > 0;
}

// What follows `=`, up to the line's end or a comment.
std::optional<std::string> take_value(std::string_view& text, std::string_view section) {
    constexpr std::string_view escapes = "ntb\\\"";
    constexpr std::string_view escaped = "\n\t\b\\\"";
    std::string value;
    bool is_quoted = false;
    while (true) {
        const std::string_view blanks = is_quoted ? "" : take_run_of(text, config_blanks);
        if (text.empty() || text.front() == '\n' ||
            (!is_quoted && (text.front() == '#' || text.front() == ';'))) {
            return is_quoted ? std::nullopt : std::optional(std::move(value));
        }
        if (!value.empty()) {
            if (blanks.find('\t') != std::string_view::npos && !only_holds_commands(section)) {
                return std::nullopt;
            }
            value += blanks;
        }
        if (take_prefix(text, "\"")) {
            is_quoted = !is_quoted;
        } else if (!take_prefix(text, "\\\n")) {
            const bool is_escape = take_prefix(text, "\\");
            const std::size_t place = escapes.find(text.front());
            if (is_escape && place == std::string_view::npos) {
                return std::nullopt;
            }
            value += is_escape ? escaped[place] : text.front();
            text.remove_prefix(1);
        }
    }
}

std::optional<ConfigEntry> take_entry(std::string_view& text, Scope scope, const std::string& section) {
    const std::string_view name = take_run_of(text, name_characters);
    take_run_of(text, config_blanks);
    if (section.empty() || !is_variable_name(name)) {
        return std::nullopt;
    }
    ConfigEntry entry{scope, section + to_lower(name), std::nullopt};
    if (!text.starts_with('\n')) {
        entry.value = take_prefix(text, "=") ? take_value(text, section) : std::nullopt;
        if (!entry.value) {
            return std::nullopt;
        }
    }
    return entry;
}

// One word as git quotes it for a shell: 'text', with '\'' for a quote and '\!' for a bang.
std::optional<std::string> take_quoted_word(std::string_view& text) {
    std::string word;
    while (take_prefix(text, "'") && text.find('\'') != std::string_view::npos) {
        word += take_until(text, '\'');
        if (!text.starts_with("\\''") && !text.starts_with("\\!'")) {
            return word;
        }
        word += text[1];
        text.remove_prefix(2);
    }
    return std::nullopt;
}

} // namespace

std::optional<std::vector<ConfigEntry>> parse_config(std::string_view text, Scope scope) {
    const std::optional<std::string> plain = with_plain_line_ends(text);
    if (!plain) {
        return std::nullopt;
    }
    std::vector<ConfigEntry> entries;
    std::string section;
    for (std::string_view rest = *plain; !rest.empty();) {
        take_run_of(rest, config_blanks);
        if (rest.starts_with('#') || rest.starts_with(';') || rest.starts_with('\n')) {
            take_until(rest, '\n');
        } else if (take_prefix(rest, "[")) {
            section = take_section(rest).value_or("");
            if (section.empty()) {
                return std::nullopt;
            }
        } else {
            auto entry = take_entry(rest, scope, section);
            if (!entry) {
                return std::nullopt;
            }
            entries.push_back(std::move(*entry));
        }
    }
    return entries;
}

std::optional<std::vector<ConfigEntry>> parse_config_parameters(std::string_view text) {
    std::vector<ConfigEntry> entries;
    while (!text.empty()) {
        const auto key = take_quoted_word(text);
        if (!key || !is_valid_config_key(*key) || !take_prefix(text, "=")) {
            return std::nullopt;
        }
        const bool has_value = text.starts_with('\'');
        const auto value = has_value ? take_quoted_word(text) : std::nullopt;
        if ((has_value && !value) || (!text.empty() && take_run_of(text, config_blanks).empty())) {
            return std::nullopt;
        }
        entries.push_back({Scope::command, canonical_key(*key), value});
    }
    return entries;
}

bool is_valid_config_key(std::string_view key) {
    return !take_run_of(key, name_characters).empty() && key.starts_with('.') &&
           key.find('\n') == std::string_view::npos && is_variable_name(key.substr(key.rfind('.') + 1));
}

bool has_path_keyword(std::string_view path) {
    return path.starts_with(":(") || path.starts_with("%(");
}

} // namespace maka::git
