#include "transfer/route/progress.h"

#include "platform/base/file.h"
#include "platform/base/text.h"

#include <algorithm>

namespace maka::transfer {

Progress::Progress(bool shown, Direction direction, std::size_t total)
    : shown_(shown && total > 0), direction_(direction), total_(total) {
    if (shown_) {
        const std::string_view side = direction == Direction::fetch ? "remote: " : "";
        platform::write_standard_error(concat(side, "Enumerating objects: ", total, ", done.\n", side,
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
    if (!shown_) {
        return;
    }
    if (const auto now = platform::system_clock().now(); now - last_line_ >= std::chrono::milliseconds(100)) {
        last_line_ = now;
        platform::write_standard_error(line() + "\r");
    }
}

void Progress::finish(std::uint64_t bytes) {
    if (!shown_) {
        return;
    }
    done_ = total_;
    const auto microseconds =
        static_cast<std::uint64_t>((platform::system_clock().now() - start_).count()) + 1;
    platform::write_standard_error(concat(line(), ", ", readable_size(bytes), " | ",
                                          readable_size(bytes * 1000 / microseconds * 1000), "/s, done.\n"));
}

} // namespace maka::transfer
