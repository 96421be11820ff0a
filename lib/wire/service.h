// The far end of a connection: answers requests until the client hangs up.
#pragma once

#include "wire/frames.h"

#include <nlohmann/json.hpp>

namespace maka::wire {

// How one request is answered.
struct Job {
    // Gives the result. It runs on a thread of its own, and must leave the wire alone.
    std::function<nlohmann::json()> work;
    // The client waits for as long as the work takes, not only while it reads or writes something.
    bool is_open_ended = false;
    // Sends what goes with the result. False ends the service.
    std::function<bool(Wire&)> follow_up = nullptr;
};

// Takes what comes with the request off the wire, even if it then throws.
using Dispatcher = std::function<Job(const nlohmann::json& request, Wire& wire)>;

// What a job throws goes to the client. This throws only if the wire itself fails.
void run_service(Stream stream, const Dispatcher& dispatch);

Stream standard_streams();

} // namespace maka::wire
