// Time, chance and concurrent tasks behind one interface, so that protocol code also runs in a simulation.
#pragma once

#include "platform/base/system.h"

#include <functional>
#include <string>

namespace maka::platform {

class Scheduler : public Clock {
public:
    // Runs `task` beside the caller. Nobody joins the task, so it must own all that it uses, and must not
    // throw.
    virtual void start(std::function<void()> task) = 0;
    // The only way to touch data that tasks share: no other `change` or `ready` runs meanwhile.
    virtual void update(const std::function<void()>& change) = 0;
    // Waits until `ready` holds. Returns false if `deadline`, on this clock, came first.
    virtual bool wait_until(const std::function<bool()>& ready, Duration deadline) = 0;
    // Hexadecimal digits that no other call, anywhere, returns.
    virtual std::string unique_name() = 0;
};

Scheduler& system_scheduler();

// Ends the process. A task may be stuck on a dead disk, so this does not wait for tasks, and while one runs
// it destroys nothing that the task could still use.
[[noreturn]] void exit_process(int code);

} // namespace maka::platform
