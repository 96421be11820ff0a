// How a store's values become JSON, in files and on the wire. Reading one checks all that ends up in a path
// or in a ref's file, and throws `damaged_state`.
#pragma once

#include "catalog/model/json.h"
#include "store/model/node.h"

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

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Space, free, total, free_inodes, total_inodes)

} // namespace maka::platform

namespace maka::store {

using wire::Json;

void to_json(Json& written, const Change& change);
void from_json(const Json& written, Change& change);
void to_json(Json& written, const ReplicaView& view);
void from_json(const Json& written, ReplicaView& view);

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

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stamp, store, name, identity, replicas, zone, weight)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CatalogNotice, place, settings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NodeFacts, stamp, device, space, last_epoch_of_removal, is_on_blank_disk,
                                   notice, stamp_damage, is_mounted_read_only)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Note, kind, author, changes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(JournalEntry, state, note, time)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Destination, identity, hash, is_rebuild)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Receipt, is_compaction_due, lack_of_room)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Proposal, next, changes, author)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reply, kind, detail)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Compaction, depth, prune_after)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Compacted, loose_objects, packs, expired_entries, bytes_before,
                                   bytes_after, is_busy)

// Identities and transactions are hexadecimal.
void expect_unique_name(std::string_view name);
void expect_sane(const State& state);

} // namespace maka::store
