// Paths as text. Throughout Maka a path is a string of bytes with `/` between its parts.
#pragma once

#include <string>
#include <string_view>

namespace maka::platform {

// The length of `/`, or on Windows also of `C:/` or `//server/share/`, at the start of the path. It is zero
// for a relative path.
std::size_t root_length(std::string_view path);

inline bool is_absolute(std::string_view path) {
    return root_length(path) > 0;
}

// `path` itself if it is absolute, else `path` below `base`.
std::string join(std::string_view base, std::string_view path);
std::string_view parent_of(std::string_view path);
std::string_view file_name_of(std::string_view path);
std::string_view without_trailing_slashes(std::string_view path);

// Whether `path` is `directory` or lies below it. Both must be real paths.
bool is_within(std::string_view path, std::string_view directory);

// Makes the path absolute, and drops `.`, `..` and spare slashes, going by its text alone.
std::string normal_path(const std::string& path);
// Like `normal_path`, but resolves symlinks as far as the path exists.
std::string resolved_path(const std::string& path);

} // namespace maka::platform
