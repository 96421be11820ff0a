// `core.sharedRepository`: the modes that new files and directories get.
#pragma once

#include "git/base/config.h"

#include <string>
#include <system_error>

namespace maka::git {

class Permissions {
public:
    explicit Permissions(const Config& config);

    [[nodiscard]] bool is_shared() const { return bits_ != 0; }
    // Call on each file or directory that this process has just made.
    void apply(const std::string& path) const;

    // Makes `path` and any missing parents. A directory that is there already is no error.
    [[nodiscard]] std::error_code make_directories(const std::string& path) const;

    // Runs `create`, which makes the file `path`, making its directory when needed. `git gc` removes empty
    // directories at any moment, so this may take several tries. FUSE may call that an I/O error.
    template <typename Create>
    [[nodiscard]] std::error_code with_directory_for(const std::string& path, const Create& create) const {
        constexpr int most_tries = 16;
        std::error_code error = create();
        const auto may_lack_directory = [&] {
            return error == std::errc::no_such_file_or_directory || error == std::errc::io_error;
        };
        for (int tries = 0; tries < most_tries && may_lack_directory(); ++tries) {
            error = make_directories(path.substr(0, path.rfind('/')));
            error = error ? error : create();
        }
        return error;
    }

private:
    unsigned bits_ = 0;
    // An octal setting replaces what the umask gave; a named one adds to it.
    bool exact_ = false;
};

} // namespace maka::git
