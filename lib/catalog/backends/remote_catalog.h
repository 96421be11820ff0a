// A catalog at the far end of a connection, and the far end's side of the same calls.
#pragma once

#include "catalog/model/catalog.h"
#include "wire/connection.h"
#include "wire/service.h"

namespace maka::catalog {

// `place` tells the far end which catalog is meant.
std::shared_ptr<Catalog> open_remote_catalog(std::shared_ptr<wire::Connection> connection, std::string place);
// Has the far end run `create_embedded` in the directory `place`.
void create_remote_catalog(wire::Connection& connection, const std::string& place);

// The job that answers `request` from `catalog`. The request must outlive the job.
wire::Job catalog_job(const std::shared_ptr<Catalog>& catalog, const nlohmann::json& request);

} // namespace maka::catalog
