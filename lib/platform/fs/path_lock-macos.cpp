// A tag would be a record lock, and here those collide with the `flock` itself. So no holder shows one.
#include "platform/fs/path_lock.h"

namespace maka::platform {

std::error_code PathLock::show_tag(std::uint64_t /*tag*/) {
    return {};
}

bool PathLock::holder_shows_tag(std::uint64_t /*tag*/) const {
    return false;
}

std::optional<std::uint64_t> PathLock::shown_tag() const {
    return std::nullopt;
}

} // namespace maka::platform
