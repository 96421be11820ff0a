// The files that a store writes outside its catalog. docs/formats.md describes them.
// Decoding throws `unknown_format` for a later version, and `damaged_state` for what fails its checksum or
// does not parse.
#pragma once

#include "catalog/backends/location.h"
#include "store/model/node_admin.h"
#include "store/replica/replica_protocol.h"

#include <string>
#include <string_view>

namespace maka::store {

// The file that makes a directory a store's: it names the store, and says where its catalog is.
struct Descriptor {
    std::string store;
    catalog::Location catalog = {};
};

std::string encode(const Descriptor& descriptor);
std::string encode(const Stamp& stamp);
std::string encode(const CatalogNotice& notice);
std::string encode(const StoredState& stored);
std::string encode(const JournalEntry& entry);

JournalEntry decode_journal_entry(std::string_view text, std::string_view path);
Descriptor decode_descriptor(std::string_view text, std::string_view path);
std::string encode_token(const Token& token);
Token decode_token(std::string_view text, std::string_view path);
Stamp decode_stamp(std::string_view text, std::string_view path);
CatalogNotice decode_notice(std::string_view text, std::string_view path);
StoredState decode_stored_state(std::string_view text, std::string_view path);

} // namespace maka::store
