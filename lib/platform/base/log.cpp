#include "platform/base/log.h"

#include "platform/base/error.h"
#include "platform/base/file.h"
#include "platform/base/system.h"
#include "platform/base/text.h"

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include <mutex>

namespace maka::log {
namespace {

enum class Style { failures, debug, json };

Style read_style() {
    const std::string value = to_lower(trim(platform::environment_variable(style_variable).value_or("")));
    if (value == "debug") {
        return Style::debug;
    }
    if (value == "json") {
        return Style::json;
    }
    if (!value.empty()) {
        platform::write_standard_error(
            concat("maka: warning: MAKA_LOG is ", quote(value), ", but only 'debug' and 'json' are known\n"));
    }
    return Style::failures;
}

Style style() {
    static const Style chosen = read_style();
    return chosen;
}

void write_json(std::string_view event, Fields fields) {
    nlohmann::ordered_json line{{"event", event}};
    for (const auto& [name, value] : fields) {
        line[std::string(name)] = value;
    }
    platform::write_standard_error(line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) +
                                   "\n");
}

std::string hint_line(std::string_view text) {
    return text.empty() ? "" : concat("hint: ", printable(with_store_directory(text)), "\n");
}

constexpr std::string_view store_placeholder = "<store>";
std::mutex store_mutex;
std::string store_word;

} // namespace

void set_store_directory(std::string_view directory) {
    const std::lock_guard lock(store_mutex);
    store_word = shell_word(directory);
}

std::string with_store_directory(std::string_view hint) {
    const std::lock_guard lock(store_mutex);
    return store_word.empty() ? std::string(hint)
                              : boost::replace_all_copy(std::string(hint), store_placeholder, store_word);
}

void debug(std::string_view event, Fields fields) {
    if (style() == Style::json) {
        write_json(event, fields);
    } else if (style() == Style::debug) {
        std::string line = concat("maka: debug: ", event);
        for (const auto& [name, value] : fields) {
            const bool one_word = !value.empty() && value.find(' ') == std::string_view::npos;
            line +=
                concat(" ", name, "=", one_word ? printable(value) : concat("\"", printable(value), "\""));
        }
        platform::write_standard_error(line + "\n");
    }
}

void warning(std::string_view message) {
    if (style() == Style::json) {
        write_json("warning", {{"message", with_store_directory(message)}});
    } else {
        platform::write_standard_error(
            concat("maka: warning: ", printable(with_store_directory(message)), "\n"));
    }
}

void failure(std::string_view reason, std::string_view message, std::string_view hint) {
    if (style() == Style::json) {
        write_json("failure",
                   {{"reason", reason}, {"message", message}, {"hint", with_store_directory(hint)}});
    } else {
        platform::write_standard_error(
            concat("maka: ", reason, ": ", printable(message), "\n", hint_line(hint)));
    }
}

void failure(const std::exception& error) {
    if (const auto* known = dynamic_cast<const Error*>(&error)) {
        failure(name_of(known->fault()), known->what(), known->hint());
    } else {
        failure(name_of(Fault::internal), error.what(), "");
    }
}

void hint(std::string_view text) {
    if (style() == Style::json) {
        write_json("hint", {{"hint", with_store_directory(text)}});
    } else {
        platform::write_standard_error(hint_line(text));
    }
}

} // namespace maka::log
