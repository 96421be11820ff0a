// Which state of a repository `recover` adopts, and what that may lose.
#pragma once

#include "store/commit/majority_read.h"

namespace maka::store {

struct Evidence {
    Views views;
    std::optional<Record> record;
    // The last that each replica with a damaged state has in its journal.
    std::vector<State> journalled = {};
};

struct Finding {
    // The newest state that any replica or the old record names, sound or not.
    std::optional<State> newest;
    // The newest that a replica's refs bear out, and where.
    std::optional<State> best;
    std::string source;
    // Empty if no acknowledged push can be lost.
    std::string risk;
};

Finding assess(const std::string& name, const Evidence& evidence);

} // namespace maka::store
