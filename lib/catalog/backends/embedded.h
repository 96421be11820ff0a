// The catalog that needs no server: an SQLite database in a directory, for the processes of one machine.
#pragma once

#include "catalog/model/catalog.h"

#include <memory>
#include <string>

namespace maka::catalog {

// Never makes a catalog: one that is gone is unreachable, not empty.
std::shared_ptr<Catalog> open_embedded(const std::string& directory);
// Makes an empty catalog, unless there is one that works. A database that is damaged is renamed and kept.
void create_embedded(const std::string& directory);

} // namespace maka::catalog
