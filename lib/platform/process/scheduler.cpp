#include "platform/process/scheduler.h"

#include "platform/process/supervisor.h"

#include <boost/algorithm/hex.hpp>

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <iterator>
#include <mutex>
#include <thread>

namespace maka::platform {
namespace {

std::atomic<int> running_tasks = 0;

class ThreadScheduler final : public Scheduler {
public:
    Duration now() override { return system_clock().now(); }
    void sleep(Duration duration) override { system_clock().sleep(duration); }

    void start(std::function<void()> task) override {
        ++running_tasks;
        std::thread([task = std::move(task)]() mutable {
            task();
            task = nullptr;
            --running_tasks;
        }).detach();
    }

    void update(const std::function<void()>& change) override {
        {
            const std::lock_guard lock(mutex_);
            change();
        }
        changed_.notify_all();
    }

    bool wait_until(const std::function<bool()>& ready, Duration deadline) override {
        std::unique_lock lock(mutex_);
        return changed_.wait_for(lock, deadline - now(), ready);
    }

    std::string unique_name() override {
        std::string name;
        boost::algorithm::hex_lower(std::array{random_number(), random_number()}, std::back_inserter(name));
        return name;
    }

private:
    std::mutex mutex_;
    std::condition_variable changed_;
};

} // namespace

Scheduler& system_scheduler() {
    static ThreadScheduler scheduler;
    return scheduler;
}

void exit_process(int code) {
    if (running_tasks > 0) {
        release_caller(code);
        std::_Exit(code);
    }
    std::exit(code);
}

} // namespace maka::platform
