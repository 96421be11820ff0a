#include "catalog/model/json.h"

namespace maka::catalog {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Record, state, damaged)

std::string encode(const Record& record) {
    return wire::to_document(record);
}

std::string encode(const Settings& settings) {
    return wire::to_document(settings);
}

Record decode_record(std::string_view text) {
    return wire::from_document<Record>(text, "a record in the catalog");
}

Settings decode_settings(std::string_view text) {
    constexpr std::string_view what = "the catalog";
    Json content = wire::parse_document(text, what);
    // Format 1 has neither.
    content.emplace("revision", 0);
    content.emplace("is_recovering", false);
    return wire::content_as<Settings>(content, what);
}

} // namespace maka::catalog
