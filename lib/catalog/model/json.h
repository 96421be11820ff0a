// How records and settings become JSON.
#pragma once

#include "catalog/model/record.h"
#include "wire/fields.h"

namespace maka::git {

NLOHMANN_JSON_SERIALIZE_ENUM(HashAlgorithm,
                             {{HashAlgorithm::sha1, "sha1"}, {HashAlgorithm::sha256, "sha256"}})

} // namespace maka::git

namespace maka::catalog {

using wire::Json;

void list_fields(const wire::Fields<Token>& field);
void list_fields(const wire::Fields<PolicyEntry>& field);
void list_fields(const wire::Fields<State>& field);
void list_fields(const wire::Fields<Record>& field);
void list_fields(const wire::Fields<NodeEntry>& field);
void list_fields(const wire::Fields<Settings>& field);

} // namespace maka::catalog
