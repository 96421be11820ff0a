// How records and settings become JSON.
#pragma once

#include "catalog/model/record.h"
#include "wire/document.h"

namespace maka::git {

NLOHMANN_JSON_SERIALIZE_ENUM(HashAlgorithm,
                             {{HashAlgorithm::sha1, "sha1"}, {HashAlgorithm::sha256, "sha256"}})

} // namespace maka::git

namespace maka::catalog {

using wire::Json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Token, epoch, counter)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PolicyEntry, key, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(State, identity, hash, members, policy, head, generation, checksum,
                                   transaction, previous_transaction, token, placement_key, name_freed,
                                   former_name, removal, moved_to, successor, is_gone)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NodeEntry, name, location, identity, zone, weight, is_draining)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Settings, store, epoch, revision, replicas, nodes, moved_to, is_recovering)

} // namespace maka::catalog
