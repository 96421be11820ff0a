// A child process that runs beside this one and is talked to through its standard input and output.
#pragma once

#include "platform/base/file.h"
#include "platform/process/process.h"

namespace maka::platform {

class Child {
public:
    // A read or write that makes no progress for `patience` fails. `command.input` is not used.
    // On Windows it throws `unsupported`.
    Child(const Command& command, Duration patience);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    // Hangs up, and leaves the child to end by itself. A signal to ssh would cut the sessions that share it
    // under ControlMaster, and sshd penalizes a client that vanishes while it logs in. The child holds none
    // of this process's streams, so nobody waits for it.
    ~Child();

    // Reading and writing throw `io_error`. Reading gives zero once the child has hung up.
    [[nodiscard]] std::size_t read_some(std::span<char> buffer) const;
    void write(std::string_view data) const;
    // Waits until there is something to read. False if the child hangs up instead.
    [[nodiscard]] bool wait_for_output() const;

    // The end of what the child has written to its standard error since the last call.
    [[nodiscard]] std::string take_errors() const;
    // How the child has ended, or nothing if it still runs. A child that has hung up is given a moment to
    // end.
    [[nodiscard]] std::optional<Exit> exit() const;

private:
    // False if the other end of `needed` was closed first. Keeps taking in the child's standard error
    // meanwhile, or it would stall on that.
    bool wait_until_ready(const File& socket, short event, int needed = File::closed) const;
    std::size_t receive(std::span<char> buffer, int flags) const;
    bool take_in_errors() const;

    // Input and output are separate sockets, since an ssh that stays for other sessions closes only its
    // output.
    File input_{File::closed, {}};
    File output_{File::closed, {}};
    File errors_{File::closed, {}};
    int id_ = 0;
    Duration patience_ = {};
    mutable std::string last_errors_;
};

} // namespace maka::platform
