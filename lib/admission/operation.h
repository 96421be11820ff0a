// What a command asks to be admitted for.
#pragma once

#include "admission/grants.h"
#include "git/base/layout.h"

#include <optional>
#include <string>
#include <vector>

namespace maka::admission {

enum class Purpose { read, list_for_push, push };

// What the path names. Changing a store needs grants that cover every ref, and its directory need not exist
// yet.
enum class Extent { repository, store };

struct RefAction {
    // A valid ref name as the client knows it; empty to ask about no ref in particular.
    std::string ref;
    Action action;
};

struct Operation {
    Purpose purpose = Purpose::read;
    // What a push does to each ref, and whether it is all or none.
    std::vector<RefAction> refs = {};
    bool atomic = false;
    // For a fetch: the repository that it writes to.
    std::optional<git::Layout> destination = std::nullopt;
    Extent extent = Extent::repository;
    // Those of the user for whom a front end asks. They are one more source.
    Grants grants = {};
};

} // namespace maka::admission
