// Reports on standard output.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>

namespace maka::cli {

using Json = nlohmann::ordered_json;

enum class OutputFormat { text, json };

enum class Tone { good, warning, bad };

// Control characters are escaped, since the text may hold names from a repository.
void print_line(std::string_view text);
// A label in a column of its own, coloured on a terminal unless NO_COLOR is set, and then the text.
void print_line(Tone tone, std::string_view label, std::string_view text);
// Continues the text of a labelled line.
void print_detail(std::string_view text);
// Bytes that are not UTF-8 become U+FFFD.
std::string json_line(const Json& value);
void print_json(const Json& value);
Json text_or_null(std::string_view text);

// `text` with spaces after it up to `width`, and at least one.
std::string padded(std::string_view text, std::size_t width);

} // namespace maka::cli
