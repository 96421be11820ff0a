#include "wire/connection.h"

#include "platform/base/log.h"
#include "platform/base/text.h"
#include "wire/document.h"
#include "wire/envelope.h"
#include "wire/ssh.h"

namespace maka::wire {
namespace {

// The far side's language is not ours to choose. A shell exits with 127 if it finds no git, and in every
// translation git points to its help if it finds no subcommand.
bool is_command_missing(const platform::Exit& exit, std::string_view said) {
    constexpr int not_found = 127;
    const auto says = [&](const char* text) { return said.find(text) != std::string_view::npos; };
    return (exit.code == not_found && says("git") && !says("shared librar")) ||
           (exit.code == 1 && says("git --help"));
}

// The pause grows, and is random, so that the clients of a burst do not come back together.
platform::Duration pause_after(int tries) {
    const platform::Duration usual = std::chrono::milliseconds(30 << std::min(tries - 1, 5));
    return usual / 2 +
           platform::Duration(platform::random_number() % static_cast<std::uint64_t>(usual.count()));
}

} // namespace

void Connection::start(const platform::Command& command) {
    if (!wire_) {
        const platform::Child& child = child_.emplace(command, patience_);
        wire_.emplace(Stream{[&child](std::span<char> buffer) { return child.read_some(buffer); },
                             [&child](std::string_view bytes) { child.write(bytes); }});
    }
}

void Connection::start_early() {
    const std::lock_guard lock(mutex_);
    try {
        start(command_);
    } catch (const Error&) {
        child_.reset();
    }
}

void Connection::connect_and_send(const Json& request, Send when) {
    // A forwarded port with nothing behind it drops connections too, so only sshd's own word earns more.
    constexpr int most_unexplained_tries = 8;
    platform::Clock& clock = platform::system_clock();
    const platform::Duration deadline = clock.now() + patience_;
    bool is_throttled = false;
    for (int tries = 1;; ++tries) {
        start(tries == 1 ? command_ : verbose_ssh_command(command_));
        if (when == Send::at_once) {
            wire_.value().send(request);
            try {
                wire_.value().flush();
            } catch (const Error& error) {
                log::debug("early-call", {{"cause", error.what()}}); // The read below finds the cause.
            }
        }
        if (child_.value().wait_for_output()) {
            break;
        }
        const std::optional<platform::Exit> exit = child_.value().exit();
        said_ = child_.value().take_errors();
        const SshFailure failure = exit ? ssh_failure(*exit, said_) : SshFailure::lasting;
        if (failure == SshFailure::lasting || (failure == SshFailure::silent && tries > 1)) {
            throw Error(Fault::io_error, "the connection ended");
        }
        is_throttled = is_throttled || failure == SshFailure::throttled;
        const platform::Duration pause = pause_after(tries);
        if (clock.now() + pause > deadline || (!is_throttled && tries == most_unexplained_tries)) {
            throw Error(Fault::io_error,
                        concat(is_throttled ? "sshd turned away " : "the host dropped ", tries,
                               tries == 1 ? " connection" : " connections", " before the login"),
                        is_throttled ? "try again later; sshd's log says whether MaxStartups was reached, or "
                                       "PerSourcePenalties bars this address after failed logins"
                                     : "check that sshd runs behind that port, and read its log");
        }
        log::debug("reconnect", {{"to", shown_}, {"cause", trim(without_ssh_debugging(said_))}});
        disconnect();
        clock.sleep(pause);
    }
    is_greeted_ = true;
    if (when == Send::after_greeting) {
        wire_.value().send(request);
    }
}

void Connection::disconnect() {
    wire_.reset();
    child_.reset();
    is_greeted_ = false;
    said_.clear();
}

void Connection::call(const CallTerms& terms, Json request, const Attachments& attachments) {
    request[call_field] = terms.name;
    const std::lock_guard lock(mutex_);
    log::debug("call", {{"to", shown_}, {"call", terms.name}});
    std::optional<Error> refusal;
    try {
        if (is_greeted_) {
            wire_.value().send(std::move(request));
        } else {
            connect_and_send(request, terms.send);
        }
        Wire& wire = wire_.value();
        if (attachments.send) {
            attachments.send(wire);
        }
        const Json reply = wire.receive();
        refusal = error_in(reply);
        if (!refusal) {
            attachments.receive(wire, reply.at(result_field));
        }
    } catch (const Json::exception& error) {
        give_up(Error(Fault::bad_request, concat("its answer is malformed: ", error.what())));
    } catch (const Error& error) {
        give_up(error);
    }
    if (refusal) {
        throw Error(*refusal);
    }
}

void Connection::give_up(const Error& cause) {
    const std::optional<platform::Exit> exit = child_ ? child_->exit() : std::nullopt;
    std::string said(trim(without_ssh_debugging(said_ + (child_ ? child_->take_errors() : ""))));
    disconnect();
    std::ranges::replace(said, '\n', ' ');
    std::erase(said, '\r');
    if (exit && is_command_missing(*exit, said)) {
        throw Error(failure_, concat(shown_, ": git-maka is missing there: ", said),
                    "install git and Maka on the PATH that ssh commands get on that host");
    }
    const std::string problem = exit && exit->signal != 0 ? concat(quote(command_.arguments.front()),
                                                                   " died of signal ", exit->signal)
                                                          : cause.what();
    throw Error(failure_, concat(shown_, ": ", problem, said.empty() ? "" : ": ", said), cause.hint());
}

} // namespace maka::wire
