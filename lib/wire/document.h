// JSON as it is sent and stored. A stored document has a "format" number, and ends in a checksum of its own
// bytes. Git's names need not be UTF-8, so in all strings each byte outside ASCII, and `%`, is written as
// `%XX`.
#pragma once

#include "platform/base/error.h"
#include "platform/base/text.h"

#include <nlohmann/json.hpp>

#include <optional>

template <typename Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
    static void to_json(json& written, const std::optional<Value>& value) {
        written = value ? json(*value) : json();
    }
    static void from_json(const json& written, std::optional<Value>& value) {
        value = written.is_null() ? std::nullopt : std::optional(written.get<Value>());
    }
};

namespace maka::wire {

using Json = nlohmann::json;

// A message is sent and never stored, so it has no format number and no checksum.
std::string to_message(Json content);
// `what` names the text in errors. Throws `damaged_state`.
Json parse_message(std::string_view text, std::string_view what);

// A document is one line, and ends in a newline.
std::string to_document(Json content);
// Throws `unknown_format` or `damaged_state`. Format 1, which has no checksum, is accepted too.
Json parse_document(std::string_view text, std::string_view what);
// False for any document of format 1.
bool has_checksum(std::string_view document);
// Throws `damaged_state`.
[[noreturn]] void damaged_document(std::string_view what, std::string_view problem);

template <typename Content>
Content content_as(const Json& document, std::string_view what) {
    try {
        return document.get<Content>();
    } catch (const Json::exception& error) {
        damaged_document(what, error.what());
    }
}

template <typename Content>
Content from_document(std::string_view text, std::string_view what) {
    return content_as<Content>(parse_document(text, what), what);
}

} // namespace maka::wire
