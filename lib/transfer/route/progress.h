// Git's progress lines, on standard error.
#pragma once

#include "platform/base/system.h"
#include "transfer/route/route.h"

#include <cstdint>
#include <string>

namespace maka::transfer {

class Progress {
public:
    // Prints nothing unless it is `shown` and there are objects.
    Progress(bool shown, Direction direction, std::size_t total);

    void advance(std::size_t count = 1);
    void finish(std::uint64_t bytes);

private:
    [[nodiscard]] std::string line() const;

    bool shown_;
    Direction direction_;
    std::size_t total_;
    std::size_t done_ = 0;
    platform::Duration start_ = platform::system_clock().now();
    platform::Duration last_line_ = start_;
};

} // namespace maka::transfer
