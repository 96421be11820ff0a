// Goes on past one kind of fault, for when there is another way to get the result.
#pragma once

#include "platform/base/error.h"

namespace maka {

// What `attempt` returns, or an empty result if it throws `fault`. Any other fault still throws.
template <typename Attempt>
auto unless_fault(Fault fault, const Attempt& attempt) -> decltype(attempt()) {
    try {
        return attempt();
    } catch (const Error& error) {
        if (error.fault() != fault) {
            throw;
        }
        return {};
    }
}

} // namespace maka
