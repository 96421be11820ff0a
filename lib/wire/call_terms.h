// What both ends of a connection know about a call, apart from its arguments and its result.
#pragma once

#include <string_view>

namespace maka::wire {

// What a call needs of the ssh key that it arrives by.
enum class Need {
    anything, // Any grant at all.
    read,
    some_write, // A grant to change some ref.
    no_limits,
};

// How long the client waits for the result.
enum class Wait {
    while_progressing, // Only while the work reads or writes something.
    open_ended,        // For as long as the work takes.
};

// When the first call on a connection may be sent.
enum class Send {
    after_greeting,
    at_once, // This saves a round trip, but the call is repeated if the connection drops.
};

struct CallTerms {
    std::string_view name;
    Need need;
    Wait wait = Wait::while_progressing;
    Send send = Send::after_greeting;
};

} // namespace maka::wire
