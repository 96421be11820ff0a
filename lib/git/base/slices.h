// Long passes over mapped files.
#pragma once

#include "platform/base/heartbeat.h"

#include <string_view>

namespace maka::git {

// Goes through data that may be gigabytes of a mapped file, and beats the thread's heartbeat after each
// slice, since no read call will.
template <typename Visit>
void for_each_slice(std::string_view data, const Visit& visit) {
    constexpr std::size_t slice_size = 4U << 20U;
    for (std::size_t start = 0; start < data.size(); start += slice_size) {
        visit(data.substr(start, slice_size));
        platform::beat();
    }
}

} // namespace maka::git
