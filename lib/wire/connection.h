// The client's end of a wire to a program that it starts: `ssh` to a host, or the bridge to etcd.
// The program starts at the first call, and again after a failure. Calls from several threads take turns.
// An ssh that a busy sshd turns away is started again, for as long as the patience lasts.
#pragma once

#include "platform/base/error.h"
#include "platform/process/child.h"
#include "wire/frames.h"

#include <memory>
#include <mutex>

namespace maka::wire {

class Connection {
public:
    // What goes with a request, or comes with its result.
    struct Attachments {
        std::function<void(Wire&)> send = nullptr;
        std::function<void(Wire&, const nlohmann::json& result)> receive = nullptr;
    };

    // If the program fails, or is silent for `patience`, calls throw `failure` and name it as `shown`.
    Connection(platform::Command command, std::string shown, Fault failure, platform::Duration patience)
        : command_(std::move(command)), shown_(std::move(shown)), failure_(failure), patience_(patience) {}

    // Lets the program get ready while other things are done. The first call reports any failure.
    void start_early();

    // Returns the result, or throws the other side's error.
    nlohmann::json call(nlohmann::json request, const Attachments& attachments);

private:
    void start(const platform::Command& command);
    // Returns once the far end has greeted, and `request` is on the wire.
    void connect_and_send(const nlohmann::json& request);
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
    // Taken from the child's standard error, and not yet reported.
    std::string said_;
};

} // namespace maka::wire
