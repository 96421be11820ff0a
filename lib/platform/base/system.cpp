#include "platform/base/system.h"

#include <thread>

namespace maka::platform {

namespace {

class SteadyClock final : public Clock {
public:
    Duration now() override {
        return std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now().time_since_epoch());
    }
    void sleep(Duration duration) override { std::this_thread::sleep_for(duration); }
};

} // namespace

Clock& system_clock() {
    static SteadyClock clock;
    return clock;
}

} // namespace maka::platform
