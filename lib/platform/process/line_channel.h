// Lines to and from git. Nothing else may write to standard output.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace maka::platform {

class LineChannel {
public:
    // Returns nothing once git has hung up. Throws `bad_request` for a line that is cut off, too long, or
    // holds a NUL.
    std::optional<std::string> read_line();

    // The text of the answer so far, to append to; `send` writes it.
    std::string& answer() { return output_; }
    void send();
    // Lets git start on a long answer while the rest is being made.
    void send_if_long();

private:
    std::string input_;
    std::size_t consumed_ = 0;
    std::string output_;
};

} // namespace maka::platform
