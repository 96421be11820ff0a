#include "cli/common/output.h"

#include "platform/base/file.h"
#include "platform/base/system.h"
#include "platform/base/text.h"

#include <nlohmann/json.hpp>

#include <array>

namespace maka::cli {
namespace {

constexpr std::size_t label_width = 10;

bool wants_colour() {
    return platform::environment_variable("NO_COLOR").value_or("").empty() &&
           platform::environment_variable("TERM") != "dumb" &&
           platform::is_terminal(platform::standard_output());
}

} // namespace

void print_line(std::string_view text) {
    platform::standard_output().write(printable(text) + "\n");
}

void print_line(Tone tone, std::string_view label, std::string_view text) {
    constexpr std::array colours = {"\x1b[32m", "\x1b[33m", "\x1b[31m"};
    std::string column = padded(label, label_width);
    if (wants_colour()) {
        column = concat(colours.at(static_cast<std::size_t>(tone)), column, "\x1b[m");
    }
    platform::standard_output().write(concat(column, printable(text), "\n"));
}

void print_detail(std::string_view text) {
    print_line(concat(padded("", label_width), text));
}

std::string json_line(const Json& value) {
    return value.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

void print_json(const Json& value) {
    platform::standard_output().write(json_line(value));
}

std::string padded(std::string_view text, std::size_t width) {
    return concat(text, std::string(text.size() < width ? width - text.size() : 1, ' '));
}

Json text_or_null(std::string_view text) {
    return text.empty() ? Json() : Json(text);
}

} // namespace maka::cli
