// Start-up, errors and handles of libgit2, for the sources of lib/git that call it.
#pragma once

#include <memory>
#include <string>

namespace maka::git {

// Call before any other libgit2 function. Only the first call costs anything.
void start_libgit2();

// What libgit2 says about this thread's last failure.
std::string libgit2_message();

template <auto release>
struct Releaser {
    template <typename T>
    void operator()(T* pointer) const {
        release(pointer);
    }
};

template <typename T, auto release>
using Handle = std::unique_ptr<T, Releaser<release>>;

} // namespace maka::git
