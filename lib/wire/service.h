// The far end of a connection: answers requests until the client hangs up.
#pragma once

#include "wire/call_terms.h"
#include "wire/document.h"
#include "wire/frames.h"

namespace maka::wire {

// How one request is answered.
struct Job {
    // Gives the result. It runs on a thread of its own, and must leave the wire alone.
    std::function<nlohmann::json()> work;
    Wait wait = Wait::while_progressing;
    // Sends what follows the result. It is not called after an error.
    std::function<void(Wire&)> follow_up = nullptr;
};

// Makes the job for a request, which outlives the job's run. It must take whatever follows the request off
// the wire, even if it then throws.
using Dispatcher = std::function<Job(const nlohmann::json& request, Wire& wire)>;

// An error of the dispatcher or of a job's work goes to the client. This throws only if the wire itself
// fails.
void run_service(Stream stream, const Dispatcher& dispatch);

Stream standard_streams();

} // namespace maka::wire
