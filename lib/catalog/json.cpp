#include "catalog/json.h"

namespace maka::catalog {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Record, state, damaged)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NodeEntry, name, location, identity, zone, weight, is_draining)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Settings, store, epoch, replicas, nodes, moved_to)

namespace {

constexpr int format_version = 1;
constexpr int deepest_nesting = 16;

// The parser's own way to tell, a callback, takes quadratic time on a long array.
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

} // namespace

std::string to_document(Json content) {
    convert_strings(content, percent_encoded);
    content["format"] = format_version;
    return content.dump() + "\n";
}

Json parse_document(std::string_view text, std::string_view what) {
    if (nesting_of(text) > deepest_nesting) {
        damaged_document(what, concat("it is nested more than ", deepest_nesting, " deep"));
    }
    Json content = Json::parse(text, nullptr, false);
    if (!content.is_object() || !content.contains("format")) {
        damaged_document(what, "it is not JSON with a format number");
    }
    if (content["format"] != format_version) {
        throw Error(Fault::unknown_format,
                    concat(what, " has format ", quote(content["format"].dump()),
                           ", but this Maka knows only ", format_version),
                    "upgrade Maka on this machine");
    }
    convert_strings(content, percent_decoded);
    return content;
}

void damaged_document(std::string_view what, std::string_view problem) {
    throw Error(Fault::damaged_state, concat(what, " is damaged: ", problem));
}

std::string encode(const Record& record) {
    return to_document(record);
}

std::string encode(const Settings& settings) {
    return to_document(settings);
}

Record decode_record(std::string_view text) {
    return from_document<Record>(text, "a record in the catalog");
}

Settings decode_settings(std::string_view text) {
    return from_document<Settings>(text, "the catalog");
}

} // namespace maka::catalog
