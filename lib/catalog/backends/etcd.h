// The catalog on etcd 3.4 to 3.6. One thread at a time may use it: others reach it through `maka-etcd`.
#pragma once

#include "catalog/backends/location.h"

namespace maka::catalog {

std::shared_ptr<Catalog> open_etcd(const Location& location);

} // namespace maka::catalog
