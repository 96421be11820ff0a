// The fields that requests and replies have whatever the call: its name, and its result or its error.
#pragma once

#include "platform/base/system.h"
#include "wire/document.h"

namespace maka::wire {

constexpr const char* call_field = "call";
constexpr const char* result_field = "result";

Json reply_for(const Error& error);
// Nothing if the reply holds no error.
std::optional<Error> error_in(const Json& reply);

// A time that a request gives in microseconds, kept between zero and a day.
platform::Duration bounded_duration(std::int64_t microseconds);

} // namespace maka::wire
