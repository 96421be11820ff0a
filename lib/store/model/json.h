// How a store's values become JSON, in files and on the wire. Reading one checks all that ends up in a path
// or in a ref's file, and throws `damaged_state`.
#pragma once

#include "catalog/model/json.h"
#include "store/model/node_admin.h"

template <>
struct nlohmann::adl_serializer<maka::git::ObjectId> {
    static void to_json(json& written, const maka::git::ObjectId& id);
    static void from_json(const json& written, maka::git::ObjectId& id);
};

template <>
struct nlohmann::adl_serializer<maka::store::RefTable> {
    static void to_json(json& written, const maka::store::RefTable& refs);
    static maka::store::RefTable from_json(const json& written);
};

namespace maka::platform {

void list_fields(const wire::Fields<Space>& field);

} // namespace maka::platform

namespace maka::store {

using wire::Json;

void to_json(Json& written, const Target& target);
void from_json(const Json& written, Target& target);
void to_json(Json& written, const RecordedKind& kind);
void from_json(const Json& written, RecordedKind& kind);

// In each of these lists, the first value also stands for any word that is not listed.
NLOHMANN_JSON_SERIALIZE_ENUM(Detail, {{Detail::states, "states"},
                                      {Detail::checksums, "checksums"},
                                      {Detail::health, "health"},
                                      {Detail::refs, "refs"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Reply::Kind, {{Reply::Kind::obstructed, "obstructed"},
                                           {Reply::Kind::done, "done"},
                                           {Reply::Kind::fenced, "fenced"},
                                           {Reply::Kind::wrong_state, "wrong-state"},
                                           {Reply::Kind::incomplete, "incomplete"},
                                           {Reply::Kind::not_granted, "not-granted"}})
NLOHMANN_JSON_SERIALIZE_ENUM(ObjectRequest::Scope, {{ObjectRequest::Scope::exact, "exact"},
                                                    {ObjectRequest::Scope::all_readable, "all-readable"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Compaction::Depth, {{Compaction::Depth::look, "look"},
                                                 {Compaction::Depth::routine, "routine"},
                                                 {Compaction::Depth::full, "full"}})

void list_fields(const wire::Fields<Change>& field);
void list_fields(const wire::Fields<ReplicaView>& field);
void list_fields(const wire::Fields<Stamp>& field);
void list_fields(const wire::Fields<CatalogNotice>& field);
void list_fields(const wire::Fields<NodeFacts>& field);
void list_fields(const wire::Fields<Note>& field);
void list_fields(const wire::Fields<JournalEntry>& field);
void list_fields(const wire::Fields<Destination>& field);
void list_fields(const wire::Fields<Receipt>& field);
void list_fields(const wire::Fields<Proposal>& field);
void list_fields(const wire::Fields<Reply>& field);
void list_fields(const wire::Fields<Compaction>& field);
void list_fields(const wire::Fields<Compacted>& field);

// Throws `damaged_state` unless `name` is hexadecimal, as identities and transactions are.
void expect_unique_name(std::string_view name);
// Throws `damaged_state` if a name in the state is unfit for a path or a ref, or a count is near overflow.
void expect_sane(const State& state);

} // namespace maka::store
