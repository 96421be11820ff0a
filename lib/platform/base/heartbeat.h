// Tells a long call that makes progress from one that hangs. A watcher points a thread's `thread_heartbeat`
// at a counter, and sees whether that grows. Every read and write of a file or pipe calls `beat`; long work
// that does neither must call it now and then.
#pragma once

#include <atomic>
#include <cstdint>

namespace maka::platform {

using Heartbeat = std::atomic<std::uint64_t>;

inline thread_local Heartbeat* thread_heartbeat = nullptr;

inline void beat() {
    if (thread_heartbeat != nullptr) {
        thread_heartbeat->fetch_add(1, std::memory_order_relaxed);
    }
}

} // namespace maka::platform
