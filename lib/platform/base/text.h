// Small string functions. Text is bytes, usually UTF-8; case means ASCII case.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace maka {

inline void append_part(std::string& text, std::string_view part) {
    text += part;
}

template <std::integral Number>
void append_part(std::string& text, Number part) {
    static_assert(!std::same_as<Number, char>, "pass a string, or the character is written as a number");
    text += std::to_string(part);
}

template <typename... Parts>
std::string concat(const Parts&... parts) {
    std::string text;
    (append_part(text, parts), ...);
    return text;
}

// Escapes control characters, so that a name can neither break a line nor drive a terminal.
std::string printable(std::string_view text);
// Makes the text printable, puts it in single quotes, and shortens it in the middle if it is very long.
std::string quote(std::string_view text);
// One word for a POSIX shell.
std::string shell_quote(std::string_view text);
// Like `shell_quote`, but with no quotes where none are needed, for commands that people read.
std::string shell_word(std::string_view text);

// Such as "1.50 MiB".
std::string readable_size(std::uint64_t bytes);
// Such as "2024-02-29 23:59:59 UTC", from seconds since 1970.
std::string utc_text(std::int64_t seconds);

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

// Removes and returns the text before the first separator, or all of it if there is none.
std::string_view take_until(std::string_view& text, char separator);
// Visits and removes each line that has its end. What stays is the start of the next.
void take_whole_lines(std::string& text, const std::function<void(std::string_view)>& visit);
// Removes the prefix if it is there.
bool take_prefix(std::string_view& text, std::string_view prefix);

// The whole text as a number, or nothing.
std::optional<std::int64_t> parse_integer(std::string_view text, int base = 10);

// `*` matches any run of characters, slashes included, as in a refspec.
bool glob_matches(std::string_view pattern, std::string_view text);

// Writes `%` and each byte outside ASCII as `%XX`.
std::string percent_encoded(std::string_view text);
// As git reads file:// URLs: what is not an escape stands for itself.
std::string percent_decoded(std::string_view text);

// The texts in one string, with `separator` between them.
template <typename Texts>
std::string joined(const Texts& texts, std::string_view separator = ", ") {
    std::string text;
    for (const auto& part : texts) {
        text.append(&part == &*std::begin(texts) ? "" : separator).append(part);
    }
    return text;
}

} // namespace maka
