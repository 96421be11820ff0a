// The refspecs by which the calling git maps refs. A helper is told only their results.
#pragma once

#include "git/base/config.h"
#include "transfer/route/route.h"

#include <string>
#include <string_view>
#include <vector>

namespace maka::helper {

class Refspecs {
public:
    // Reads them from git's command line and the remote's config. Git may be using only some of them.
    Refspecs(const git::Config& config, std::string_view remote_name, transfer::Direction direction);

    // Each ref that one of them may map to `destination`.
    [[nodiscard]] std::vector<std::string> sources_of(std::string_view destination) const;
    // Whether one of them, such as `:topic`, asks for that very ref to be deleted.
    [[nodiscard]] bool deletes(std::string_view ref) const;

private:
    struct Refspec {
        std::string source;
        std::string destination;
    };

    void add(std::string_view text);

    std::vector<Refspec> refspecs_;
};

} // namespace maka::helper
