// A store's repository as the remote of a git command.
#pragma once

#include "transfer/remote/remote.h"

namespace maka::store {

// `config` is the client's. Nothing is opened until a ticket is spent.
// `local` is null outside a repository.
std::unique_ptr<transfer::Remote> open_store_remote(const git::Config& config, const git::Repository* local);

} // namespace maka::store
