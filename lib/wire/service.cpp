#include "wire/service.h"

#include "platform/base/error.h"
#include "platform/base/heartbeat.h"
#include "platform/base/text.h"
#include "wire/envelope.h"

#include <future>

namespace maka::wire {
namespace {

using nlohmann::json;

json run_with_beats(const Job& job, Wire& wire) {
    constexpr auto between_beats = std::chrono::milliseconds(100);
    platform::Heartbeat heartbeat = 0;
    std::future<json> result = std::async(std::launch::async, [&] {
        platform::thread_heartbeat = &heartbeat;
        return job.work();
    });
    while (result.wait_for(between_beats) != std::future_status::ready) {
        if (heartbeat.exchange(0) > 0 || job.wait == Wait::open_ended) {
            wire.send_beat();
        }
    }
    return result.get();
}

} // namespace

void run_service(Stream stream, const Dispatcher& dispatch) {
    Wire wire(std::move(stream));
    while (const std::optional<json> request = wire.try_receive()) {
        Job job;
        json reply;
        try {
            job = dispatch(*request, wire);
            reply[result_field] = run_with_beats(job, wire);
        } catch (const json::exception& error) {
            reply = reply_for(Error(Fault::bad_request, concat("the request is malformed: ", error.what())));
        } catch (const Error& error) {
            reply = reply_for(error);
        }
        const bool has_result = reply.contains(result_field);
        wire.send(std::move(reply));
        if (has_result && job.follow_up) {
            job.follow_up(wire);
        }
    }
}

Stream standard_streams() {
    return {[](std::span<char> buffer) { return platform::standard_input().read_some(buffer); },
            [](std::string_view bytes) { platform::standard_output().write(bytes); }};
}

} // namespace maka::wire
