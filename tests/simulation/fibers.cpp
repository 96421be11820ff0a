#include "fibers.h"

#include "platform/base/heartbeat.h"

#include <cxxabi.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <utility>

// Null without AddressSanitizer, which must be told when the stack changes.
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake_stack, const void* bottom, std::size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake_stack, const void** bottom, std::size_t* size);
}

namespace maka::simulation {
namespace {

constexpr std::size_t stack_size = 256 * 1024;

// What the C++ ABI keeps for each thread. A task may wait inside a handler or a destructor.
struct Exceptions {
    void* caught = nullptr;
    unsigned uncaught = 0;
};

Fibers* active = nullptr;

} // namespace

struct Fibers::Fiber {
    // Those whose task has ended, for the next task of any run.
    static inline std::vector<std::unique_ptr<Fiber>> idle;

    ucontext_t context = {};
    std::unique_ptr<std::array<char, stack_size>> stack;
    const void* bottom = nullptr;
    std::size_t size = stack_size;
    Fiber* resumed_by = nullptr;

    std::function<void()> task;
    std::shared_ptr<Process> process;
    Duration wakes_at = {};
    const std::function<bool()>* awaited = nullptr;

    [[nodiscard]] Duration runs_at() const { return std::max(wakes_at, process->paused_until); }

    void arrive(void* fake_stack) const {
        if (__sanitizer_finish_switch_fiber != nullptr) {
            __sanitizer_finish_switch_fiber(fake_stack, &resumed_by->bottom, &resumed_by->size);
        }
    }
};

Fibers::Fibers(std::uint64_t seed)
    : random_(seed), outside_(std::make_unique<Fiber>()), running_(outside_.get()) {
    outside_->process = std::make_shared<Process>(Process{"world"});
}

Fibers::~Fibers() = default;

void Fibers::enter() {
    Fiber& self = *active->running_;
    self.arrive(nullptr);
    while (true) {
        std::exchange(self.task, nullptr)();
        const auto place = std::ranges::find(active->busy_, &self, &std::unique_ptr<Fiber>::get);
        Fiber::idle.push_back(std::move(*place));
        active->busy_.erase(place);
        active->yield();
    }
}

void Fibers::start(std::function<void()> task) {
    if (Fiber::idle.empty()) {
        Fiber& fresh = *Fiber::idle.emplace_back(std::make_unique<Fiber>());
        fresh.stack = std::make_unique<std::array<char, stack_size>>();
        getcontext(&fresh.context);
        fresh.bottom = fresh.context.uc_stack.ss_sp = fresh.stack.get();
        fresh.context.uc_stack.ss_size = stack_size;
        makecontext(&fresh.context, enter, 0);
        fresh.context.uc_stack = {}; // Or the sanitizer clears its marks for the whole stack at each switch.
    }
    Fiber& fiber = *busy_.emplace_back(std::move(Fiber::idle.back()));
    Fiber::idle.pop_back();
    fiber.task = std::move(task);
    fiber.process = process();
    fiber.wakes_at = now_ + up_to(Duration(200));
}

void Fibers::switch_to(Fiber& next) {
    Fiber& self = *std::exchange(running_, &next);
    next.resumed_by = &self;
    auto& exceptions = *reinterpret_cast<Exceptions*>(abi::__cxa_get_globals());
    const Exceptions own_exceptions = std::exchange(exceptions, {});
    platform::Heartbeat* const own_heartbeat = std::exchange(platform::thread_heartbeat, nullptr);
    void* fake_stack = nullptr;
    if (__sanitizer_start_switch_fiber != nullptr) {
        __sanitizer_start_switch_fiber(&fake_stack, next.bottom, next.size);
    }
    swapcontext(&self.context, &next.context);
    self.arrive(fake_stack);
    exceptions = own_exceptions;
    platform::thread_heartbeat = own_heartbeat;
}

void Fibers::yield() {
    if (busy_.empty()) {
        switch_to(*outside_);
        return;
    }
    Fiber& next = **std::ranges::min_element(busy_, {}, &Fiber::runs_at);
    now_ = std::max(now_, next.runs_at());
    if (&next != running_) {
        switch_to(next);
    }
}

void Fibers::run(std::function<void()> first) {
    active = this;
    start(std::move(first));
    yield();
    active = nullptr;
}

void Fibers::sleep(Duration duration) {
    running_->wakes_at = now_ + duration;
    yield();
}

void Fibers::update(const std::function<void()>& change) {
    change();
    for (const std::unique_ptr<Fiber>& fiber : busy_) {
        if (fiber->awaited != nullptr && (*fiber->awaited)()) {
            fiber->wakes_at = std::min(fiber->wakes_at, now_ + up_to(Duration(50)));
        }
    }
}

bool Fibers::wait_until(const std::function<bool()>& ready, Duration deadline) {
    while (!ready()) {
        if (now_ >= deadline) {
            return false;
        }
        running_->awaited = &ready;
        sleep(deadline - now_);
        running_->awaited = nullptr;
    }
    return true;
}

std::string Fibers::unique_name() {
    std::array<char, 32> name = {};
    std::snprintf(name.data(), name.size(), "%08" PRIx64 "%" PRIx64, below(1U << 31U), ++names_);
    return name.data();
}

std::shared_ptr<Process>& Fibers::process() {
    return running_->process;
}

} // namespace maka::simulation
