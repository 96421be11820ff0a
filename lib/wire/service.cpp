#include "wire/service.h"

#include "platform/base/error.h"
#include "platform/base/heartbeat.h"
#include "platform/base/text.h"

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
        if (heartbeat.exchange(0) > 0 || job.is_open_ended) {
            wire.send_beat();
        }
    }
    return result.get();
}

json reply_for(const Error& error) {
    return {{"error", name_of(error.fault())}, {"message", error.what()}, {"hint", error.hint()}};
}

} // namespace

void run_service(Stream stream, const Dispatcher& dispatch) {
    Wire wire(std::move(stream));
    for (json request; wire.try_receive(request);) {
        Job job;
        json reply;
        try {
            job = dispatch(request, wire);
            reply["result"] = run_with_beats(job, wire);
        } catch (const json::exception& error) {
            reply = reply_for(Error(Fault::bad_request, concat("the request is malformed: ", error.what())));
        } catch (const Error& error) {
            reply = reply_for(error);
        }
        const bool has_result = reply.contains("result");
        wire.send(std::move(reply));
        if (has_result && job.follow_up && !job.follow_up(wire)) {
            return;
        }
    }
}

Stream standard_streams() {
    return {[](std::span<char> buffer) { return platform::standard_input().read_some(buffer); },
            [](std::string_view bytes) { platform::standard_output().write(bytes); }};
}

} // namespace maka::wire
