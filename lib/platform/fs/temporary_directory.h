// Scratch space under the system's temporary directory, removed with all that it holds.
#pragma once

#include <string>

namespace maka::platform {

class TemporaryDirectory {
public:
    TemporaryDirectory();
    // Makes it in `parent` instead of the system's temporary directory.
    explicit TemporaryDirectory(const std::string& parent);
    TemporaryDirectory(const TemporaryDirectory&) = delete;
    TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
    ~TemporaryDirectory();

    // An absolute path.
    [[nodiscard]] const std::string& path() const { return path_; }

private:
    std::string path_;
};

// Removes a file, or a directory with all that it holds. It never follows a symlink, and an absent path is no
// error.
void remove_tree(const std::string& path);

} // namespace maka::platform
