// One side of a transfer, with what has been read of it so far.
#pragma once

#include "git/history.h"
#include "git/object_database.h"
#include "git/repository.h"

namespace maka::transfer {

struct Endpoint {
    explicit Endpoint(git::Repository opened) : repository(std::move(opened)) {}
    Endpoint(const Endpoint&) = delete;
    Endpoint& operator=(const Endpoint&) = delete;

    git::Repository repository;
    git::ObjectDatabase objects{repository};
    git::History history{objects};
};

} // namespace maka::transfer
