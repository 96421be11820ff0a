// Loops whose rounds run on several threads.
#pragma once

#include <cstddef>
#include <functional>

namespace maka::platform {

// Calls `task` once for each index below `count`, on this thread and up to `threads - 1` others.
// After a task throws no new one starts; the exception is rethrown when the running ones have ended.
void parallel_for(std::size_t count, std::size_t threads, const std::function<void(std::size_t)>& task);

// Like `parallel_for`, for tasks that keep a processor busy. It uses a thread for each processor, and nested
// calls share a limit, so that they do not multiply.
void compute_in_parallel(std::size_t count, const std::function<void(std::size_t)>& task);

std::size_t processor_count();

} // namespace maka::platform
