#include "wire/document.h"

#include "git/base/hasher.h"

namespace maka::wire {
namespace {

constexpr int format_version = 2;
constexpr int format_without_checksum = 1;
constexpr std::string_view checksum_field = R"(,"sha256":")";
constexpr int deepest_nesting = 16;

// The parser can report the depth through a callback, but that takes quadratic time on a long array.
int nesting_of(std::string_view text) {
    int depth = 0;
    int deepest = 0;
    bool is_quoted = false;
    for (std::size_t index = 0; index < text.size(); ++index) {
        const char letter = text[index];
        if (letter == '\\') {
            ++index;
        } else if (letter == '"') {
            is_quoted = !is_quoted;
        } else if (!is_quoted && (letter == '[' || letter == '{')) {
            deepest = std::max(deepest, ++depth);
        } else if (!is_quoted && (letter == ']' || letter == '}')) {
            --depth;
        }
    }
    return deepest;
}

// NOLINTNEXTLINE(misc-no-recursion): `deepest_nesting` bounds it.
void convert_strings(Json& content, std::string (*convert)(std::string_view)) {
    if (content.is_string()) {
        content = convert(content.get_ref<const std::string&>());
    } else if (content.is_structured()) {
        for (Json& part : content) {
            convert_strings(part, convert);
        }
    }
}

// What follows the last field of a document that starts with `fields`.
std::string ending_for(std::string_view fields) {
    return concat(checksum_field, git::Hasher(git::HashAlgorithm::sha256).add(fields).finish().hex(), "\"}");
}

} // namespace

std::string to_message(Json content) {
    convert_strings(content, percent_encoded);
    return content.dump();
}

Json parse_message(std::string_view text, std::string_view what) {
    if (nesting_of(text) > deepest_nesting) {
        damaged_document(what, concat("it is nested more than ", deepest_nesting, " deep"));
    }
    Json content = Json::parse(text, nullptr, false);
    if (!content.is_object()) {
        damaged_document(what, "it is not a JSON object");
    }
    convert_strings(content, percent_decoded);
    return content;
}

std::string to_document(Json content) {
    content["format"] = format_version;
    std::string text = to_message(std::move(content));
    text.pop_back();
    return concat(text, ending_for(text), "\n");
}

bool has_checksum(std::string_view document) {
    return document.rfind(checksum_field) != std::string_view::npos;
}

Json parse_document(std::string_view text, std::string_view what) {
    text = trim(text);
    // The checksum comes first, so that a flipped format number is damage and not a later release.
    const std::size_t end = text.rfind(checksum_field);
    const bool is_checked = end != std::string_view::npos;
    if (is_checked && text.substr(end) != ending_for(text.substr(0, end))) {
        damaged_document(what, "it does not match its checksum");
    }
    Json content = parse_message(text, what);
    const Json format = content.value("format", Json());
    if (format == (is_checked ? format_version : format_without_checksum)) {
        return content;
    }
    // Where there is no checksum, one digit may be what a flipped bit has made of the 1.
    constexpr int lowest_with_two_digits = 10;
    if (!format.is_number_unsigned() || format <= format_version ||
        (!is_checked && format < lowest_with_two_digits)) {
        damaged_document(what, "it lacks a format number or a checksum");
    }
    throw Error(
        Fault::unknown_format,
        concat(what, " has format ", format.dump(), ", but this Maka knows none after ", format_version),
        "upgrade Maka on this machine");
}

void damaged_document(std::string_view what, std::string_view problem) {
    throw Error(Fault::damaged_state, concat(what, " is damaged: ", problem));
}

} // namespace maka::wire
