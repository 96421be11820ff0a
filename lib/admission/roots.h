// The directories that a remote must lie in. A path needs one root of every source that is set.
#pragma once

#include "git/base/config.h"

#include <string>
#include <string_view>
#include <vector>

namespace maka::admission {

// A directory named by a setting, with `~` expanded. Throws `bad_config` unless it is absolute: git runs the
// helper in a different directory for each command.
std::string directory_setting(std::string_view value, std::string_view source);

class Roots {
public:
    // Reads MAKA_ROOTS, and `maka.root` in each scope.
    explicit Roots(const git::Config& config);

    // Roots of one source must be added one after the other.
    void add(const std::string& source, std::string_view value);

    // The name of the first source that has no root around `real_path`, or null.
    [[nodiscard]] const std::string* excluder(std::string_view real_path) const;
    [[nodiscard]] bool are_set() const { return !sources_.empty(); }

private:
    struct Source {
        std::string name;
        std::vector<std::string> directories = {};
    };

    std::vector<Source> sources_;
};

} // namespace maka::admission
