// Reads a replica's `maka-state` or `maka-intent`.
#pragma once

#include "store/replica/replica_protocol.h"

namespace maka::store {

// Nothing if the file is absent. Throws `damaged_state`, for format 1 too as far as that can be told.
std::optional<StoredState> read_state(const std::string& path);

} // namespace maka::store
