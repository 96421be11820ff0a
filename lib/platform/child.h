// A child process that runs beside this one and is talked to through its standard input and output.
#pragma once

#include "platform/file.h"
#include "platform/process.h"

namespace maka::platform {

class Child {
public:
    // A read or write that makes no progress for `patience` fails. `command.input` is not used.
    // On Windows it throws `unsupported`.
    Child(const Command& command, Duration patience);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    // Ends it at once.
    ~Child();

    // These throw `io_error`. Reading gives zero once the child has hung up.
    [[nodiscard]] std::size_t read_some(std::span<char> buffer) const;
    void write(std::string_view data) const;

    // Joins the child to this process's standard streams until it hangs up. A silence may then be this side's
    // doing, so it takes twenty times the patience to fail.
    void relay() const;

    // The end of what it has written to its standard error since the last call.
    [[nodiscard]] std::string take_errors() const;
    // How it has ended. Nothing if it still runs; one that has hung up is given a moment to end.
    [[nodiscard]] std::optional<Exit> exit() const;

private:
    // Keeps taking in its standard error meanwhile, or it would stall on that.
    void wait_until_ready(short event) const;
    bool take_in_errors() const;

    File socket_{File::closed, {}};
    File errors_{File::closed, {}};
    int id_ = 0;
    mutable Duration patience_ = {};
    mutable std::string last_errors_;
};

} // namespace maka::platform
