#include "git/base/quoting.h"

#include "platform/base/text.h"

namespace maka::git {

std::optional<std::string> c_unquote(std::string_view text) {
    constexpr std::string_view escapes = "abfnrtv\\\"";
    constexpr std::string_view meanings = "\a\b\f\n\r\t\v\\\"";
    if (!take_prefix(text, "\"")) {
        return std::string(text);
    }
    std::string result;
    while (!text.empty() && text.front() != '"') {
        if (!take_prefix(text, "\\")) {
            result += text.front();
        } else if (const auto escape = escapes.find(text.substr(0, 1));
                   !text.empty() && escape < escapes.size()) {
            result += meanings[escape];
        } else if (const auto byte = parse_integer(text.substr(0, 3), 8).value_or(0);
                   text.size() > 3 && byte > 0 && byte < 256) {
            result += static_cast<char>(byte);
            text.remove_prefix(2);
        } else {
            return std::nullopt;
        }
        text.remove_prefix(1);
    }
    return text == "\"" ? std::optional(result) : std::nullopt;
}

std::string c_quote(std::string_view text) {
    std::string result = "\"";
    for (const char character : text) {
        const auto byte = static_cast<unsigned char>(character);
        if (byte < 0x20 || byte == '"' || byte == '\\') {
            result += concat("\\", byte / 64, byte / 8 % 8, byte % 8);
        } else {
            result += character;
        }
    }
    return result + "\"";
}

} // namespace maka::git
