#include "platform/path.h"

#include "platform/text.h"

namespace maka::platform {

std::string join(std::string_view base, std::string_view path) {
    if (is_absolute(path)) {
        return std::string(path);
    }
    std::string result;
    result.reserve(base.size() + 1 + path.size());
    result.append(base).append(base.ends_with('/') ? "" : "/").append(path);
    return result;
}

std::string_view parent_of(std::string_view path) {
    const std::size_t slash = path.rfind('/');
    if (slash == std::string_view::npos) {
        return ".";
    }
    return path.substr(0, slash == 0 ? 1 : slash);
}

std::string_view file_name_of(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

std::string_view without_trailing_slashes(std::string_view path) {
    while (path.size() > 1 && path.ends_with('/')) {
        path.remove_suffix(1);
    }
    return path;
}

bool is_within(std::string_view path, std::string_view directory) {
    return take_prefix(path, directory) && (path.empty() || path.front() == '/' || directory == "/");
}

} // namespace maka::platform
