#include "catalog/model/json.h"

namespace maka::catalog {

void list_fields(const wire::Fields<Token>& field) {
    field("epoch", &Token::epoch);
    field("counter", &Token::counter);
}

void list_fields(const wire::Fields<PolicyEntry>& field) {
    field("key", &PolicyEntry::key);
    field("value", &PolicyEntry::value);
}

void list_fields(const wire::Fields<State>& field) {
    field("identity", &State::identity);
    field("hash", &State::hash);
    field("members", &State::members);
    field("policy", &State::policy);
    field("head", &State::head);
    field("generation", &State::generation);
    field("checksum", &State::checksum);
    field("transaction", &State::transaction);
    field("previous_transaction", &State::previous_transaction);
    field("token", &State::token);
    field("placement_key", &State::placement_key);
    field("name_freed", &State::name_freed);
    field("former_name", &State::former_name);
    field("removal", &State::removal);
    field("moved_to", &State::moved_to);
    field("successor", &State::successor);
    field("is_gone", &State::is_gone);
}

void list_fields(const wire::Fields<NodeEntry>& field) {
    field("name", &NodeEntry::name);
    field("location", &NodeEntry::location);
    field("identity", &NodeEntry::identity);
    field("zone", &NodeEntry::zone);
    field("weight", &NodeEntry::weight);
    field("is_draining", &NodeEntry::is_draining);
}

void list_fields(const wire::Fields<Settings>& field) {
    field("store", &Settings::store);
    field("epoch", &Settings::epoch);
    field("revision", &Settings::revision);
    field("replicas", &Settings::replicas);
    field("nodes", &Settings::nodes);
    field("moved_to", &Settings::moved_to);
    field("is_recovering", &Settings::is_recovering);
}

void list_fields(const wire::Fields<Record>& field) {
    field("state", &Record::state);
    field("damaged", &Record::damaged);
}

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
    // Format 1 lacks these two fields.
    content.emplace("revision", 0);
    content.emplace("is_recovering", false);
    return wire::content_as<Settings>(content, what);
}

} // namespace maka::catalog
