// Starts git's maintenance after a push, but only if it is due. `receive-pack` starts it every time, and that
// alone takes longer than a small push here.
#pragma once

#include "git/repo/repository.h"

namespace maka::transfer {

// Starts what this git's `receive-pack` would, once the thresholds of `git gc --auto` are passed, or at once
// if the config gives tasks thresholds of their own. A failure is only a warning: the push is done.
void start_maintenance_if_due(const git::Repository& repository);

// True if the config forbids `git gc`, in a way that the installed `receive-pack` would not heed.
bool must_stop_gc_of_receive_pack(const git::Config& config);

} // namespace maka::transfer
