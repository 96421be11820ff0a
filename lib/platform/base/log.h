// Messages on standard error. Failures and warnings are always shown; `MAKA_LOG=debug` adds the rest, and
// `MAKA_LOG=json` shows all of them as JSON lines.
#pragma once

#include <exception>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace maka::log {

constexpr const char* style_variable = "MAKA_LOG";

using Fields = std::initializer_list<std::pair<std::string_view, std::string_view>>;

// A hint says `<store>` for the store's directory, which the code that makes it may not know: it may even run
// on another host. From this call on, hints and warnings are shown with the directory in that place.
void set_store_directory(std::string_view directory);
std::string with_store_directory(std::string_view hint);

void debug(std::string_view event, Fields fields);
void warning(std::string_view message);
// "maka: <reason>: <message>", then "hint: <hint>" if there is one.
void failure(std::string_view reason, std::string_view message, std::string_view hint);
void failure(const std::exception& error);
void hint(std::string_view text);

} // namespace maka::log
