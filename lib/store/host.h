// `git maka serve`: the far end of remote nodes and catalogs. It admits each request afresh.
#pragma once

#include "catalog/wire.h"
#include "store/key_limits.h"

namespace maka::store {

// Until the client hangs up.
void serve_host(catalog::Stream stream, const KeyLimits& limits);

} // namespace maka::store
