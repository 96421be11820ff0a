#include "platform/base/path.h"

#include "platform/base/error.h"
#include "platform/base/filesystem.h"
#include "platform/base/text.h"

#include <algorithm>
#include <filesystem>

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
    return path.substr(0, std::max(slash, root_length(path)));
}

std::string_view file_name_of(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

std::string_view without_trailing_slashes(std::string_view path) {
    while (path.size() > root_length(path) && path.ends_with('/')) {
        path.remove_suffix(1);
    }
    return path;
}

bool is_within(std::string_view path, std::string_view directory) {
    return take_prefix(path, directory) && (path.empty() || path.front() == '/' || directory.ends_with('/'));
}

std::string normal_path(const std::string& path) {
    const std::filesystem::path whole(join(current_directory(), path));
    return std::string(without_trailing_slashes(whole.lexically_normal().generic_string()));
}

std::string resolved_path(const std::string& path) {
    const std::string whole = join(current_directory(), path);
    std::string existing = whole;
    while (!exists(existing) && parent_of(existing) != existing) {
        existing = std::string(parent_of(existing));
    }
    std::string real;
    check(get_real_path(existing, real), "follow", existing);
    return normal_path(concat(real, "/", whole.substr(existing.size())));
}

} // namespace maka::platform
