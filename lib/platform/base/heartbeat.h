// Tells a long call that makes progress from one that hangs. Every read and write of a file or pipe counts as
// a beat for whoever watches the calling thread.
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
