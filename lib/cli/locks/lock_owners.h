// Which live processes on this machine may own a lock. A lock's age says nothing about that. Nor does the
// lack of an open descriptor: git closes its ref locks early, and Maka's are hard links that are never open.
#pragma once

#include "cli/locks/leftovers.h"
#include "git/base/config.h"

#include <string>
#include <vector>

namespace maka::cli {

struct Suspect {
    int id;
    // The program's name, without its arguments, which may hold a password.
    std::string program;
    std::string evidence;
};

struct Lock {
    StrayFile file;
    std::vector<Suspect> suspects = {};

    // Such as "process 7 (git) has it open".
    [[nodiscard]] std::string describe_owners() const;
};

// `config` gives the aliases by which a helper may have reached the repository.
std::vector<Lock> examine_locks(const git::Layout& layout, const git::Config& config);

void print_lock(const Lock& lock);

} // namespace maka::cli
