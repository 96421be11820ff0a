// The client's end of a wire to a program that it starts: `ssh` to a host, or the bridge to etcd.
// The program starts at the first call, and again after a failure. Calls from several threads take turns.
// An ssh that a busy sshd turns away is started again, until `patience` has passed.
#pragma once

#include "platform/base/error.h"
#include "platform/process/child.h"
#include "wire/call_terms.h"
#include "wire/frames.h"

#include <memory>
#include <mutex>

namespace maka::wire {

class Connection {
public:
    // Sends what follows the request, and receives the result and what follows that.
    struct Attachments {
        // May be null.
        std::function<void(Wire&)> send;
        std::function<void(Wire&, const nlohmann::json& result)> receive;
    };

    // If the program fails, or is silent for `patience`, calls throw `failure` and name it as `shown`.
    Connection(platform::Command command, std::string shown, Fault failure, platform::Duration patience)
        : command_(std::move(command)), shown_(std::move(shown)), failure_(failure), patience_(patience) {}

    // Lets the program get ready while other things are done. The first call reports any failure.
    void start_early();

    // Throws the other side's error, or `failure` if the exchange itself fails; the call may then have taken
    // effect all the same. Callers go through wire/call.h.
    void call(const CallTerms& terms, nlohmann::json request, const Attachments& attachments);

private:
    void start(const platform::Command& command);
    // Returns once the far end has greeted, and `request` is on the wire.
    void connect_and_send(const nlohmann::json& request, Send when);
    void disconnect();
    [[noreturn]] void give_up(const Error& cause);

    platform::Command command_;
    std::string shown_;
    Fault failure_;
    platform::Duration patience_;
    std::mutex mutex_;
    std::optional<platform::Child> child_;
    std::optional<Wire> wire_;
    bool is_greeted_ = false;
    // What the child has written to its standard error, and no error has reported yet.
    std::string said_;
};

} // namespace maka::wire
