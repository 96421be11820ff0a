#include "catalog/connection.h"

#include "catalog/json.h"
#include "platform/log.h"
#include "platform/text.h"

namespace maka::catalog {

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
    std::string said = child_ ? std::string(trim(child_->take_errors())) : "";
    wire_.reset();
    child_.reset();
    std::ranges::replace(said, '\n', ' ');
    std::erase(said, '\r');
    if (said.find("not a git command") != std::string::npos || said.find("not found") != std::string::npos) {
        throw Error(failure_, concat(shown_, ": git-maka is missing there: ", said),
                    "install git and Maka on the PATH that ssh commands get on that host");
    }
    throw Error(failure_, concat(shown_, ": ", cause.what(), said.empty() ? "" : ": ", said), cause.hint());
}

} // namespace maka::catalog
