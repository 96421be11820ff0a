// Scratch space under the system's temporary directory, removed with all that it holds.
#pragma once

#include <string>

namespace maka::platform {

class TemporaryDirectory {
public:
    TemporaryDirectory();
    // In `parent` instead of the system's temporary directory.
    explicit TemporaryDirectory(const std::string& parent);
    TemporaryDirectory(const TemporaryDirectory&) = delete;
    TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
    ~TemporaryDirectory();

    // Absolute.
    [[nodiscard]] const std::string& path() const { return path_; }

private:
    std::string path_;
};

// Never follows a symlink. An absent path is no error.
void remove_tree(const std::string& path);

} // namespace maka::platform
