// Whole files and directories that survive a power cut once the call returns.
#pragma once

#include <string>
#include <string_view>

namespace maka::platform {

// A file's replacement is first written as `<name>.new-<random letters>`.
constexpr const char* replacement_infix = ".new-";

// Readers see the old content or the new, never a part.
void replace_file_durably(const std::string& path, std::string_view content, unsigned permissions = 0666);
// Makes any missing parents too.
void make_directories_durably(const std::string& path);
// Makes the directory of `to` if need be.
void rename_durably(const std::string& from, const std::string& to);

} // namespace maka::platform
