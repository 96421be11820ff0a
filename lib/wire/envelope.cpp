#include "wire/envelope.h"

#include <algorithm>

namespace maka::wire {
namespace {

constexpr const char* fault_field = "error";
constexpr const char* message_field = "message";
constexpr const char* hint_field = "hint";

} // namespace

Json reply_for(const Error& error) {
    return {{fault_field, name_of(error.fault())}, {message_field, error.what()}, {hint_field, error.hint()}};
}

std::optional<Error> error_in(const Json& reply) {
    if (!reply.contains(fault_field)) {
        return std::nullopt;
    }
    return Error(fault_named(reply.value(fault_field, "")), reply.value(message_field, ""),
                 reply.value(hint_field, ""));
}

platform::Duration bounded_duration(std::int64_t microseconds) {
    return std::clamp<platform::Duration>(platform::Duration(microseconds), {}, std::chrono::hours(24));
}

} // namespace maka::wire
