#include "platform/process/line_channel.h"

#include "platform/base/error.h"
#include "platform/base/file.h"
#include "platform/base/text.h"

#include <array>
#include <utility>

namespace maka::platform {
namespace {

constexpr std::size_t longest_line = 1U << 20U;
constexpr std::size_t piece_size = 16384;

} // namespace

std::optional<std::string> LineChannel::read_line() {
    std::size_t end = input_.find('\n', consumed_);
    while (end == std::string::npos && input_.size() - consumed_ <= longest_line) {
        input_.erase(0, std::exchange(consumed_, 0));
        std::array<char, piece_size> piece;
        const std::size_t count = standard_input().read_some(piece);
        if (count == 0 && input_.empty()) {
            return std::nullopt;
        }
        if (count == 0) {
            throw Error(Fault::bad_request, "the input ends in the middle of a line");
        }
        input_.append(piece.data(), count);
        end = input_.find('\n', input_.size() - count);
    }
    if (end - consumed_ > longest_line) {
        throw Error(Fault::bad_request, concat("a line is too long: the limit is ", longest_line, " bytes"));
    }
    std::string line = input_.substr(consumed_, end - consumed_);
    consumed_ = end + 1;
    if (line.find('\0') != std::string::npos) {
        throw Error(Fault::bad_request, "a line holds a NUL");
    }
    return line;
}

void LineChannel::send() {
    standard_output().write(output_);
    output_.clear();
}

void LineChannel::send_if_long() {
    if (output_.size() >= piece_size) {
        send();
    }
}

} // namespace maka::platform
