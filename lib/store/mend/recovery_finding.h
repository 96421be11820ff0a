// Which state of a repository `recover` adopts, and what that may lose.
#pragma once

#include "store/commit/majority_read.h"

namespace maka::store {

// What the nodes and the old catalog have of one repository.
struct Evidence {
    Views views;
    std::optional<Record> record;
    // The last state that each replica with a damaged state has in its journal.
    std::vector<State> journalled = {};
};

struct Finding {
    // The newest state that any replica or the old record names, sound or not.
    std::optional<State> newest;
    // The newest state that a replica's refs bear out, and that replica's node.
    std::optional<State> best;
    std::string source;
    // Set if an acknowledged push may be lost, and says why.
    std::optional<std::string> risk;
};

Finding assess(const std::string& name, const Evidence& evidence);

} // namespace maka::store
