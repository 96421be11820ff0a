#include "world.h"

#include "platform/base/heartbeat.h"

#include <algorithm>
#include <cstdio>
#include <utility>

namespace maka::simulation {

using namespace std::chrono_literals;

void World::print(const std::string& line) {
    std::printf("%11.6f %-12s %s\n", std::chrono::duration<double>(fibers.now()).count(),
                fibers.process()->name.c_str(), line.c_str());
}

void World::note(std::string_view event, std::string_view subject) {
    ++tally_[std::string(event)];
    trace("* ", event, " ", subject);
}

void World::violate(const std::string& problem) {
    trace("VIOLATION: ", problem);
    if (!violation) {
        violation = problem;
    }
}

// Past a grace, past a lease, or past the time after which a node counts as down.
Duration World::long_delay() {
    return fibers.up_to(fibers.one_in(8) ? 45s : fibers.one_in(3) ? 2s : 12s);
}

void World::pause() {
    note("pause");
    fibers.process()->paused_until = fibers.now() + long_delay();
    fibers.sleep({});
}

void World::step(Fault fault) {
    constexpr std::uint64_t most_steps = 200'000;
    Process& process = *fibers.process();
    if (++steps_ > most_steps) {
        violate("the run does not come to an end");
        process.is_dead = true;
    }
    if (!process.is_dead) {
        if (strikes(odds.accident)) {
            accident();
        }
        if (strikes(odds.crash)) {
            note("crash");
            process.is_dead = true;
        } else if (strikes(odds.pause)) {
            pause();
        } else if (fibers.one_in(3)) {
            fibers.sleep(fibers.up_to(fibers.one_in(30) ? 30ms : 1ms));
        }
    }
    if (process.is_dead) {
        throw Error(fault, "the process was killed");
    }
    platform::beat();
}

void World::as_process(std::string name, const std::function<void()>& work) {
    struct Return {
        World& world;
        std::shared_ptr<Process> caller;
        ~Return() { std::erase(world.processes_, std::exchange(world.fibers.process(), std::move(caller))); }
    };
    const auto process = processes_.emplace_back(std::make_shared<Process>(Process{std::move(name)}));
    const Return afterwards{*this, std::exchange(fibers.process(), process)};
    work();
}

void World::kill_all() {
    for (const std::shared_ptr<Process>& process : processes_) {
        process->is_dead = true;
    }
}

void World::tempt_sleepers() {
    const auto is_paused = [&](const std::shared_ptr<Process>& process) {
        return process->paused_until > fibers.now();
    };
    if (std::ranges::any_of(processes_, is_paused) && strikes(2)) {
        note("sleepers woken");
        for (const std::shared_ptr<Process>& process : processes_) {
            process->paused_until = {};
        }
        fibers.sleep(100ms);
    }
}

void World::exchange(const std::string& server, bool is_remote, Fault fault, std::function<void()> serve) {
    step(fault);
    if (!is_remote) {
        serve();
        step(fault);
        return;
    }
    const std::string name = is_traced_ ? concat(fibers.process()->name, ">", server) : "";
    if (!strikes(odds.bad_message)) {
        as_process(name, serve);
    } else if (fibers.one_in(3)) {
        note("lost reply", server);
        as_process(name, serve);
        fibers.sleep(fibers.one_in(2) ? long_delay() : 1ms);
        throw Error(fault, "the reply was lost");
    } else if (fibers.one_in(2)) {
        note("late reply", server);
        as_process(name, [&] {
            serve();
            fibers.sleep(long_delay());
        });
    } else if (fibers.one_in(3)) {
        note("lost request", server);
        throw Error(fault, "the request was lost");
    } else {
        note("late request", server);
        fibers.start([this, name, serve = std::move(serve)] {
            try {
                as_process(name, [&] {
                    fibers.sleep(fibers.one_in(2) ? long_delay() : fibers.up_to(20ms));
                    serve();
                });
            } catch (const Error& error) {
                trace("the late request failed: ", error.what());
            }
        });
        throw Error(fault, "the connection broke");
    }
    fibers.sleep({}); // The caller may have been paused meanwhile.
    step(fault);
}

} // namespace maka::simulation
