// A plain repository as the remote of a git command.
#pragma once

#include "transfer/remote/remote.h"

namespace maka::transfer {

std::unique_ptr<transfer::Remote> open_plain_remote();

} // namespace maka::transfer
