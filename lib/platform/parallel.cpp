#include "platform/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "platform/pulse.h"

namespace maka::platform {

void parallel_for(std::size_t count, std::size_t threads, const std::function<void(std::size_t)>& task) {
    std::atomic<std::size_t> next = 0;
    std::mutex failure_mutex;
    std::exception_ptr failure;
    const auto work = [&, pulse = thread_pulse] {
        thread_pulse = pulse;
        try {
            for (std::size_t index = next++; index < count; index = next++) {
                task(index);
                beat();
            }
        } catch (...) {
            next = count;
            const std::lock_guard lock(failure_mutex);
            failure = failure ? failure : std::current_exception();
        }
    };

    std::vector<std::thread> workers;
    workers.reserve(std::min(count, threads));
    while (workers.size() + 1 < std::min(count, threads) && next + 1 < count) {
        try {
            workers.emplace_back(work);
        } catch (const std::system_error&) {
            break; // At a limit on threads, those that run take the rest.
        }
    }
    work();
    for (std::thread& worker : workers) {
        worker.join();
    }
    if (failure) {
        std::rethrow_exception(failure);
    }
}

std::size_t processor_count() {
    return std::max(1U, std::thread::hardware_concurrency());
}

} // namespace maka::platform
