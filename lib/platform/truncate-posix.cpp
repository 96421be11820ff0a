#include "platform/truncate.h"

#include "platform/posix.h"

#include <unistd.h>

namespace maka::platform {

std::error_code truncate_file(const std::string& path, std::uint64_t size) {
    return error_of(retry_interrupted([&] { return ::truncate(path.c_str(), static_cast<off_t>(size)); }));
}

} // namespace maka::platform
