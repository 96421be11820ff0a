// A scheduler with a fake clock, in which one task runs at a time and the seed alone decides which.
#pragma once

#include "platform/process/scheduler.h"

#include <memory>
#include <random>
#include <vector>

namespace maka::simulation {

using platform::Duration;

// Tasks that are stopped or killed together. A task belongs to the process of the one that started it.
struct Process {
    std::string name;
    // Its tasks run on so that they unwind, but nothing that they try has any effect.
    bool is_dead = false;
    Duration paused_until = {};
};

class Fibers final : public platform::Scheduler {
public:
    explicit Fibers(std::uint64_t seed);
    ~Fibers() override;

    Duration now() override { return now_; }
    void sleep(Duration duration) override;
    void start(std::function<void()> task) override;
    void update(const std::function<void()>& change) override;
    bool wait_until(const std::function<bool()>& ready, Duration deadline) override;
    std::string unique_name() override;

    // Returns once `first` and all the tasks that came of it have ended.
    void run(std::function<void()> first);
    // The process of the running task. Assigning to it moves the task to another.
    std::shared_ptr<Process>& process();

    // The standard distributions differ between libraries, and a seed must mean the same everywhere.
    std::uint64_t below(std::uint64_t limit) { return random_() % limit; }
    bool one_in(std::uint64_t odds) { return odds != 0 && below(odds) == 0; }
    Duration up_to(Duration limit) { return Duration(below(static_cast<std::uint64_t>(limit.count())) + 1); }

private:
    struct Fiber;

    static void enter();
    void yield();
    void switch_to(Fiber& next);

    std::mt19937_64 random_;
    Duration now_ = {};
    std::uint64_t names_ = 0;
    std::unique_ptr<Fiber> outside_;
    Fiber* running_;
    std::vector<std::unique_ptr<Fiber>> busy_;
};

} // namespace maka::simulation
