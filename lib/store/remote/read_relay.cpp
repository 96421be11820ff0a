#include "store/remote/read_relay.h"

#include "platform/base/heartbeat.h"
#include "platform/process/broken_pipe.h"
#include "wire/envelope.h"

#include <future>
#include <mutex>

namespace maka::store {
namespace {

using wire::Json;
using wire::Wire;

constexpr const char* request_field = "request";

class RelayedClient final : public ReadClient {
public:
    explicit RelayedClient(Wire& wire) : wire_(wire) {}

    std::optional<std::string> next_request() override {
        const std::lock_guard lock(mutex_);
        end_answer(Json::object());
        const std::optional<Json> document = wire_.try_receive();
        has_hung_up_ = !document || !document->contains(request_field);
        return has_hung_up_ ? std::nullopt
                            : std::optional(document.value().at(request_field).get<std::string>());
    }

    void send(std::string_view bytes) override {
        const std::lock_guard lock(mutex_);
        wire_.send_pieces(bytes);
        wire_.flush();
    }

    void send_beat() {
        // While the lock is held, bytes are on their way or it is the client's turn.
        if (const std::unique_lock lock(mutex_, std::try_to_lock); lock && !has_hung_up_) {
            wire_.send_beat();
        }
    }

    void end_answer(Json status) {
        wire_.end_pieces();
        wire_.send(std::move(status));
        wire_.flush();
    }

private:
    Wire& wire_;
    std::mutex mutex_;
    bool has_hung_up_ = false;
};

} // namespace

std::optional<Error> relay_reads(Wire& wire, ReadClient& client) {
    for (bool has_request = true; has_request;) {
        wire.receive_pieces([&](std::string_view piece) { client.send(piece); });
        if (std::optional<Error> error = wire::error_in(wire.receive())) {
            return error;
        }
        const std::optional<std::string> request = client.next_request();
        has_request = request.has_value();
        wire.send(request ? Json{{request_field, *request}} : Json::object());
        wire.flush();
    }
    return std::nullopt;
}

void serve_relayed_reads(Wire& wire, const std::function<void(ReadClient&)>& serve) {
    constexpr auto between_beats = std::chrono::milliseconds(100);
    // Git says nothing while it walks a long history, or looks for deltas.
    constexpr auto longest_silence = std::chrono::minutes(10);
    platform::survive_broken_pipes();
    RelayedClient client(wire);
    platform::Heartbeat heartbeat = 0;
    std::future<void> served = std::async(std::launch::async, [&] {
        platform::thread_heartbeat = &heartbeat;
        serve(client);
    });
    for (std::chrono::milliseconds silence(0); served.wait_for(between_beats) != std::future_status::ready;) {
        silence = heartbeat.exchange(0) > 0 ? std::chrono::milliseconds(0) : silence + between_beats;
        if (silence < longest_silence) {
            client.send_beat();
        }
    }
    try {
        served.get();
    } catch (const Error& error) {
        client.end_answer(wire::reply_for(error));
    }
}

} // namespace maka::store
