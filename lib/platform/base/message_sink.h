// Where the messages of one fetch or push go. The helper's go to standard error; a front end that serves
// several clients gives each its own sink. Calls never overlap.
#pragma once

#include "platform/base/error.h"

#include <string_view>

namespace maka::log {

class MessageSink {
public:
    virtual ~MessageSink() = default;

    // `reason` is a public name, such as "not-granted". An empty `hint` is left out.
    virtual void failure(std::string_view reason, std::string_view message, std::string_view hint) = 0;
    virtual void warning(std::string_view message) = 0;
    virtual void hint(std::string_view text) = 0;
    // Progress lines, and what git's programs and hooks print, to be shown as they are.
    virtual void relay(std::string_view text) = 0;
    // Whether a child may write to this process's standard error itself, and so see the user's terminal.
    [[nodiscard]] virtual bool is_standard_error() const { return false; }

    void report(const Error& error) { failure(name_of(error.fault()), error.what(), error.hint()); }
};

MessageSink& standard_error();

} // namespace maka::log
