// Lets a command end while one of its threads is stuck.
//
// A thread that waits for a frozen disk cannot be killed. Until the disk thaws, its process can neither be
// waited for nor close its pipes. So the work is done in a child, which the caller's process need not
// outlast.
//
// Only Linux has such a child. Elsewhere both calls do nothing.
#pragma once

namespace maka::platform {

// Returns in a new process, which is killed when this one is. This one waits, and ends as the new one does.
// No other thread may be running. At a limit on processes it returns in this one.
void continue_in_child();

// For a process that is about to exit with `code`, and whose other threads may be stuck: lets go of the
// descriptors that it has inherited, and lets its parent end without it.
void release_caller(int code);

} // namespace maka::platform
