// A catalog at the far end of a connection, and the far end's side of the same calls.
#pragma once

#include "catalog/catalog.h"
#include "catalog/connection.h"

namespace maka::catalog {

struct Job;

// `place` tells the far end which catalog is meant.
std::shared_ptr<Catalog> open_remote_catalog(std::shared_ptr<Connection> connection, std::string place);

Job catalog_job(const std::shared_ptr<Catalog>& catalog, const nlohmann::json& request);

} // namespace maka::catalog
