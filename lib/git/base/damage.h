// Going on past damaged objects, for when another copy may be sound. Any other fault still throws.
#pragma once

#include "platform/base/unless_fault.h"

namespace maka::git {

// What `attempt` returns, or an empty result if it throws `damaged_object`.
template <typename Attempt>
auto unless_damaged(const Attempt& attempt) -> decltype(attempt()) {
    return unless_fault(Fault::damaged_object, attempt);
}

// False if `attempt` throws `damaged_object`.
template <typename Attempt>
bool passes_check(const Attempt& attempt) {
    return unless_damaged([&] {
        attempt();
        return true;
    });
}

} // namespace maka::git
