// `receive-pack` starts git's maintenance after every push; that alone takes longer than a small push here.
#pragma once

#include "git/repository.h"

namespace maka::transfer {

// Starts `git gc --auto` when its own thresholds are passed. A failure is only a warning: the push is done.
void start_maintenance_if_due(const git::Repository& repository);

} // namespace maka::transfer
