// One side of a transfer, with what has been read of it so far.
#pragma once

#include "git/objects/history.h"
#include "git/objects/object_database.h"
#include "git/repo/repository.h"

namespace maka::git {

struct OpenRepository {
    explicit OpenRepository(Repository opened) : repository(std::move(opened)) {}
    OpenRepository(const OpenRepository&) = delete;
    OpenRepository& operator=(const OpenRepository&) = delete;

    Repository repository;
    ObjectDatabase objects{repository};
    History history{objects};
};

} // namespace maka::git
