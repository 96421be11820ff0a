// How things become JSON. A stored document has a "format" number, and ends in a checksum of its own bytes.
// Git's names need not be UTF-8, so in all strings each byte outside ASCII, and `%`, is written as `%XX`.
#pragma once

#include "catalog/record.h"
#include "platform/error.h"
#include "platform/text.h"

#include <nlohmann/json.hpp>

template <typename Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
    static void to_json(json& written, const std::optional<Value>& value) {
        written = value ? json(*value) : json();
    }
    static void from_json(const json& written, std::optional<Value>& value) {
        value = written.is_null() ? std::nullopt : std::optional(written.get<Value>());
    }
};

namespace maka::git {

NLOHMANN_JSON_SERIALIZE_ENUM(HashAlgorithm,
                             {{HashAlgorithm::sha1, "sha1"}, {HashAlgorithm::sha256, "sha256"}})

} // namespace maka::git

namespace maka::catalog {

using Json = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Token, epoch, counter)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PolicyEntry, key, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(State, identity, hash, members, policy, head, generation, checksum,
                                   transaction, previous_transaction, token, placement_key, name_freed,
                                   former_name, removal, moved_to, successor, is_gone)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NodeEntry, name, location, identity, zone, weight, is_draining)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Settings, store, epoch, revision, replicas, nodes, moved_to, is_recovering)

// For what is sent and never stored: no format number, and no checksum.
std::string to_message(Json content);
// `what` names it in errors. Throws `damaged_state`.
Json parse_message(std::string_view text, std::string_view what);

// One line, with its newline.
std::string to_document(Json content);
// Throws `unknown_format` or `damaged_state`. It also takes format 1, which has no checksum.
Json parse_document(std::string_view text, std::string_view what);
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

} // namespace maka::catalog
