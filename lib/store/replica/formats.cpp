#include "store/replica/formats.h"

#include "store/model/json.h"

namespace maka::catalog {

void list_fields(const wire::Fields<Location>& field) {
    field("url", &Location::url);
    field("ca_file", &Location::ca_file);
    field("cert_file", &Location::cert_file);
    field("key_file", &Location::key_file);
}

} // namespace maka::catalog

namespace maka::store {

using wire::from_document;
using wire::to_document;

void list_fields(const wire::Fields<Descriptor>& field) {
    field("store", &Descriptor::store);
    field("catalog", &Descriptor::catalog);
}

void list_fields(const wire::Fields<StoredState>& field) {
    field("state", &StoredState::state);
    field("fence", &StoredState::fence);
    field("is_decided", &StoredState::is_decided);
}

std::string encode(const Descriptor& descriptor) {
    return to_document(descriptor);
}

std::string encode(const Stamp& stamp) {
    return to_document(stamp);
}

std::string encode(const CatalogNotice& notice) {
    return to_document(notice);
}

std::string encode(const StoredState& stored) {
    return to_document(stored);
}

std::string encode(const JournalEntry& entry) {
    return to_document(entry);
}

JournalEntry decode_journal_entry(std::string_view text, std::string_view path) {
    return from_document<JournalEntry>(text, quote(path));
}

Descriptor decode_descriptor(std::string_view text, std::string_view path) {
    return from_document<Descriptor>(text, quote(path));
}

Stamp decode_stamp(std::string_view text, std::string_view path) {
    return from_document<Stamp>(text, quote(path));
}

CatalogNotice decode_notice(std::string_view text, std::string_view path) {
    return from_document<CatalogNotice>(text, quote(path));
}

StoredState decode_stored_state(std::string_view text, std::string_view path) {
    auto stored = from_document<StoredState>(text, quote(path));
    expect_sane(stored.state);
    return stored;
}

std::string encode_token(const Token& token) {
    return to_document(token);
}

Token decode_token(std::string_view text, std::string_view path) {
    return from_document<Token>(text, quote(path));
}

} // namespace maka::store
