// Paths as text. Throughout Maka a path is a string of bytes with `/` between its parts.
#pragma once

#include <string>
#include <string_view>

namespace maka::platform {

// The length of `/`, or on Windows also of `C:/` or `//server/share/`, at its start. Zero if it is relative.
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

// Absolute, without `.`, `..` or spare slashes, by its text alone.
std::string normal_path(const std::string& path);
// The same, with symlinks resolved as far as it exists.
std::string resolved_path(const std::string& path);

} // namespace maka::platform
