// `git maka serve`: the far end of remote nodes and catalogs. It admits each request afresh.
#pragma once

#include "store/remote/key_limits.h"
#include "wire/frames.h"

namespace maka::store {

// Answers requests until the client hangs up.
void serve_host(wire::Stream stream, const KeyLimits& limits);

} // namespace maka::store
