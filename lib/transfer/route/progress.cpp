#include "transfer/route/progress.h"

#include "platform/base/text.h"

#include <algorithm>

namespace maka::transfer {

Progress::Progress(log::MessageSink* sink, Direction direction, std::size_t total)
    : sink_(total > 0 ? sink : nullptr), direction_(direction), total_(total) {
    if (sink_ != nullptr) {
        const std::string_view side = direction == Direction::fetch ? "remote: " : "";
        sink_->relay(concat(side, "Enumerating objects: ", total, ", done.\n", side,
                            "Counting objects: 100% (", total, "/", total, "), done.\n"));
    }
}

std::string Progress::line() const {
    const std::string percent = std::to_string(done_ * 100 / total_);
    return concat(direction_ == Direction::fetch ? "Receiving" : "Writing",
                  " objects: ", std::string(3 - percent.size(), ' '), percent, "% (", done_, "/", total_,
                  ")");
}

void Progress::advance(std::size_t count) {
    done_ = std::min(done_ + count, total_);
    if (sink_ == nullptr) {
        return;
    }
    if (const auto now = platform::system_clock().now(); now - last_line_ >= std::chrono::milliseconds(100)) {
        last_line_ = now;
        sink_->relay(line() + "\r");
    }
}

void Progress::finish(std::uint64_t bytes) {
    if (sink_ == nullptr) {
        return;
    }
    done_ = total_;
    const auto microseconds =
        static_cast<std::uint64_t>((platform::system_clock().now() - start_).count()) + 1;
    sink_->relay(concat(line(), ", ", readable_size(bytes), " | ",
                        readable_size(bytes * 1000 / microseconds * 1000), "/s, done.\n"));
}

} // namespace maka::transfer
