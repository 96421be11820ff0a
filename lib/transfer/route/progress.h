// Git's progress lines.
#pragma once

#include "platform/base/message_sink.h"
#include "platform/base/system.h"
#include "transfer/route/route.h"

#include <cstdint>
#include <string>

namespace maka::transfer {

class Progress {
public:
    // Shows nothing.
    Progress() = default;
    // Shows nothing if `sink` is null, or there are no objects.
    Progress(log::MessageSink* sink, Direction direction, std::size_t total);

    void advance(std::size_t count = 1);
    void finish(std::uint64_t bytes);

private:
    [[nodiscard]] std::string line() const;

    log::MessageSink* sink_ = nullptr;
    Direction direction_ = Direction::fetch;
    std::size_t total_ = 0;
    std::size_t done_ = 0;
    platform::Duration start_ = platform::system_clock().now();
    platform::Duration last_line_ = start_;
};

} // namespace maka::transfer
