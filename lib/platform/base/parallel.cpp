#include "platform/base/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <semaphore>
#include <system_error>
#include <thread>
#include <vector>

#include "platform/base/heartbeat.h"

namespace maka::platform {
namespace {

class ParallelLoop {
public:
    ParallelLoop(std::size_t count, const std::function<void(std::size_t)>& task)
        : count_(count), task_(task) {}

    [[nodiscard]] std::size_t threads() const { return workers_.size() + 1; }
    [[nodiscard]] bool can_use_a_worker() const { return threads() < count_ && next_ + 1 < count_; }

    // Returns false at a limit on threads; the running threads then take the remaining tasks.
    bool start_worker(const std::function<void()>& at_end) {
        try {
            workers_.emplace_back([this, at_end, heartbeat = thread_heartbeat] {
                thread_heartbeat = heartbeat;
                while (run_next()) {
                }
                at_end();
            });
            return true;
        } catch (const std::system_error&) {
            return false;
        }
    }

    // False if no task was left.
    bool run_next() {
        const std::size_t index = next_++;
        try {
            if (index < count_) {
                task_(index);
                beat();
            }
        } catch (...) {
            next_ = count_;
            const std::lock_guard lock(failure_mutex_);
            failure_ = failure_ ? failure_ : std::current_exception();
        }
        return index < count_;
    }

    void join() { std::ranges::for_each(workers_, &std::thread::join); }

    void rethrow_failure() const {
        if (failure_) {
            std::rethrow_exception(failure_);
        }
    }

private:
    std::size_t count_;
    const std::function<void(std::size_t)>& task_;
    std::atomic<std::size_t> next_ = 0;
    std::vector<std::thread> workers_;
    std::mutex failure_mutex_;
    std::exception_ptr failure_;
};

} // namespace

void parallel_for(std::size_t count, std::size_t threads, const std::function<void(std::size_t)>& task) {
    ParallelLoop loop(count, task);
    while (loop.threads() < threads && loop.can_use_a_worker() && loop.start_worker([] {})) {
    }
    while (loop.run_next()) {
    }
    loop.join();
    loop.rethrow_failure();
}

void compute_in_parallel(std::size_t count, const std::function<void(std::size_t)>& task) {
    if (count <= 1) {
        return parallel_for(count, 1, task);
    }
    // Room for an outer and an inner loop at full width, since a long task keeps a loop from widening later.
    static const std::size_t processors = processor_count();
    static std::counting_semaphore<> spare_threads(static_cast<std::ptrdiff_t>(2 * processors));
    const auto release = [] { spare_threads.release(); };
    ParallelLoop loop(count, task);
    do {
        while (loop.threads() < processors && loop.can_use_a_worker() && spare_threads.try_acquire()) {
            if (!loop.start_worker(release)) {
                release();
                break;
            }
        }
    } while (loop.run_next());
    loop.join();
    loop.rethrow_failure();
}

std::size_t processor_count() {
    return std::max(1U, std::thread::hardware_concurrency());
}

} // namespace maka::platform
