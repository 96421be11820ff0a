#include "platform/base/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>

namespace maka {

std::string printable(std::string_view text) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string result;
    for (const char character : text) {
        const auto byte = static_cast<unsigned char>(character);
        if (byte < 0x20 || byte == 0x7f) {
            result += {'\\', 'x', digits[byte >> 4U], digits[byte & 15U]};
        } else {
            result += character;
        }
    }
    return result;
}

std::string quote(std::string_view text) {
    constexpr std::size_t kept_at_each_end = 300;
    if (text.size() > 2 * kept_at_each_end) {
        return concat("'", printable(text.substr(0, kept_at_each_end)), "...",
                      printable(text.substr(text.size() - kept_at_each_end)), "'");
    }
    return concat("'", printable(text), "'");
}

std::string shell_quote(std::string_view text) {
    std::string result = "'";
    for (const char character : text) {
        if (character == '\'') {
            result += "'\\''";
        } else {
            result += character;
        }
    }
    return result + "'";
}

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const std::size_t first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos) {
        return {};
    }
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string to_lower(std::string_view text) {
    std::string result(text);
    for (char& character : result) {
        if (character >= 'A' && character <= 'Z') {
            character = static_cast<char>(character - 'A' + 'a');
        }
    }
    return result;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    while (!text.empty()) {
        parts.push_back(take_until(text, separator));
    }
    return parts;
}

std::string_view take_until(std::string_view& text, char separator) {
    const std::size_t end = text.find(separator);
    const std::string_view taken = text.substr(0, end);
    text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
    return taken;
}

void take_whole_lines(std::string& text, const std::function<void(std::string_view)>& visit) {
    const std::size_t whole = text.rfind('\n') + 1;
    for (std::string_view lines(text.data(), whole); !lines.empty();) {
        visit(take_until(lines, '\n'));
    }
    text.erase(0, whole);
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
    if (!text.starts_with(prefix)) {
        return false;
    }
    text.remove_prefix(prefix.size());
    return true;
}

std::optional<std::int64_t> parse_integer(std::string_view text, int base) {
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
    if (error != std::errc{} || end != text.data() + text.size()) {
        return std::nullopt;
    }
    return value;
}

bool glob_matches(std::string_view pattern, std::string_view text) {
    if (pattern.find('*') == std::string_view::npos) {
        return pattern == text;
    }
    if (!take_prefix(text, take_until(pattern, '*'))) {
        return false;
    }
    while (pattern.find('*') != std::string_view::npos) {
        const std::string_view piece = take_until(pattern, '*');
        const std::size_t found = text.find(piece);
        if (found == std::string_view::npos) {
            return false;
        }
        text.remove_prefix(found + piece.size());
    }
    return text.ends_with(pattern);
}

std::string percent_encoded(std::string_view text) {
    constexpr std::string_view digits = "0123456789ABCDEF";
    std::string encoded;
    encoded.reserve(text.size());
    for (const char letter : text) {
        if (const auto byte = static_cast<unsigned char>(letter); byte >= 0x80 || letter == '%') {
            encoded += {'%', digits[byte / 16], digits[byte % 16]};
        } else {
            encoded += letter;
        }
    }
    return encoded;
}

std::string percent_decoded(std::string_view text) {
    std::string decoded;
    for (; !text.empty(); text.remove_prefix(1)) {
        const auto byte = text.starts_with('%') && text.size() > 2 ? parse_integer(text.substr(1, 2), 16) : 0;
        if (byte > 0) {
            decoded += static_cast<char>(*byte);
            text.remove_prefix(2);
        } else {
            decoded += text.front();
        }
    }
    return decoded;
}

std::string readable_size(std::uint64_t bytes) {
    std::uint64_t unit = std::uint64_t{1} << 30U;
    for (const char* name : {" GiB", " MiB", " KiB"}) {
        if (bytes >= unit) {
            return concat(bytes / unit, ".", std::to_string(100 + bytes % unit * 100 / unit).substr(1), name);
        }
        unit >>= 10U;
    }
    return concat(bytes, " bytes");
}

std::string utc_text(std::int64_t seconds) {
    const std::chrono::sys_seconds time{std::chrono::seconds(seconds)};
    const auto day = std::chrono::floor<std::chrono::days>(time);
    const std::chrono::year_month_day date(day);
    const std::chrono::hh_mm_ss clock(time - day);
    const auto two = [](auto number) { return concat(number < 10 ? "0" : "", number); };
    return concat(static_cast<int>(date.year()), "-", two(static_cast<unsigned>(date.month())), "-",
                  two(static_cast<unsigned>(date.day())), " ", two(clock.hours().count()), ":",
                  two(clock.minutes().count()), ":", two(clock.seconds().count()), " UTC");
}

std::string shell_word(std::string_view text) {
    const auto is_plain = [](char letter) {
        return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
               std::string_view("/._+-").find(letter) != std::string_view::npos;
    };
    return !text.empty() && std::ranges::all_of(text, is_plain) ? std::string(text) : shell_quote(text);
}

} // namespace maka
