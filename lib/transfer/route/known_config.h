// The allow-list of settings: those that the fast routes honour, or that cannot change a transfer's result.
#pragma once

#include "git/repo/repository.h"
#include "transfer/route/route.h"

namespace maka::transfer {

// A setting that might bear on the transfer and is not on the list, by its key or by its value.
const git::ConfigEntry* first_unknown_setting(const git::Repository& repository, Direction direction);

} // namespace maka::transfer
