#include "catalog/connection.h"

#include "catalog/json.h"
#include "platform/log.h"
#include "platform/text.h"

namespace maka::catalog {
namespace {

// The far side's language is not ours to choose. A shell exits with 127 if it finds no git, and in every
// translation git points to its help if it finds no subcommand.
bool is_command_missing(const platform::Exit& exit, std::string_view said) {
    constexpr int not_found = 127;
    const auto says = [&](const char* text) { return said.find(text) != std::string_view::npos; };
    return (exit.code == not_found && says("git") && !says("shared librar")) ||
           (exit.code == 1 && says("git --help"));
}

} // namespace

void Connection::start() {
    if (!wire_) {
        const platform::Child& child = child_.emplace(command_, patience_);
        wire_.emplace(Stream{[&child](std::span<char> buffer) { return child.read_some(buffer); },
                             [&child](std::string_view bytes) { child.write(bytes); }});
    }
}

void Connection::start_early() {
    const std::lock_guard lock(mutex_);
    try {
        start();
    } catch (const Error&) {
        child_.reset();
    }
}

Json Connection::call(Json request, const Attachments& attachments) {
    const std::lock_guard lock(mutex_);
    log::debug("call", {{"to", shown_}, {"call", request.value("call", "")}});
    Json reply;
    try {
        start();
        wire_->send(std::move(request));
        if (attachments.send) {
            attachments.send(*wire_);
        }
        reply = wire_->receive();
        if (reply.contains("error")) {
            reply =
                Json::array({reply.value("error", ""), reply.value("message", ""), reply.value("hint", "")});
        } else {
            Json& result = reply.at("result");
            if (attachments.receive) {
                attachments.receive(*wire_, result);
            }
            if (attachments.relays) {
                child_.value().relay();
            }
            return std::move(result);
        }
    } catch (const Json::exception& error) {
        give_up(Error(Fault::bad_request, concat("its answer is malformed: ", error.what())));
    } catch (const Error& error) {
        give_up(error);
    }
    throw Error(fault_named(reply[0].get<std::string>()), reply[1], reply[2]);
}

void Connection::give_up(const Error& cause) {
    const std::optional<platform::Exit> exit = child_ ? child_->exit() : std::nullopt;
    std::string said = child_ ? std::string(trim(child_->take_errors())) : "";
    wire_.reset();
    child_.reset();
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

} // namespace maka::catalog
