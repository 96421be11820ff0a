// A plain repository as the remote of a session.
#pragma once

#include "transfer/remote.h"

namespace maka::helper {

std::unique_ptr<transfer::Remote> open_plain_remote();

} // namespace maka::helper
