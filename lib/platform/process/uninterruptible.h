// Short sections of code that a kill does not cut off.
#pragma once

#include <functional>

namespace maka::platform {

// Runs `section` to its end even if this process or its process group is killed meanwhile, so that lock
// files which it takes are not left behind. Catchable signals are held back until it returns.
//
// The section runs in a short-lived child that shares this process's memory and has its own session. So it
// must be brief, must close every file that it opens, and must not start threads or wait for one. Exceptions
// pass through. A kill of the whole container, or of the child itself, still interrupts it.
//
// Only Linux has such a child. Elsewhere it runs in this process, and only what can be caught is held back.
void run_uninterruptibly(const std::function<void()>& section);

} // namespace maka::platform
