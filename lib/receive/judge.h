// The rules that accept or reject each ref of a push. Both back ends use them, and so does a host that checks
// what a restricted key proposes. Judging reads and writes nothing.
#pragma once

#include "git/refs/ref_snapshot.h"
#include "receive/result.h"
#include "receive/update.h"

#include <map>
#include <span>

namespace maka::receive {

// How the destination keeps its refs.
enum class RefStorage {
    // A file for each. So a deletion does not free its name for the same push, and the filesystem decides
    // which names are too long.
    files,
    // One table, which is replaced as a whole.
    table,
};

struct Rules {
    // As refusals name it.
    std::string repository;
    RefStorage storage = RefStorage::table;
    // The branch that HEAD names, which may not be deleted.
    std::string head = {};
    // What a store allows. These are judged here since they are not known at admission.
    admission::Grants grants = {};
    bool denies_deletes = false;
    bool denies_non_fast_forwards = false;
};

// One push, as far as the rules look at it.
struct Candidate {
    std::vector<Update> updates;
    git::Atomicity atomicity = git::Atomicity::each_alone;
    // It is judged like any other, but later pushes do not see its updates.
    bool is_dry_run = false;
};

struct Judgement {
    // In the order of the push. None, if the push is atomic and any ref is rejected.
    std::vector<Update> accepted;
    std::map<std::string, RefResult> rejected;
};

// One judgement for each push. Each is judged against `refs` with the accepted updates of the pushes before
// it applied, so of two that move a ref from the same id only the first is accepted.
std::vector<Judgement> judge(const Rules& rules, const git::RefSnapshot& refs,
                             std::span<const Candidate> batch);

// False for a name directly below `refs/`, and for one that belongs to a single worktree.
bool is_ordinary_ref_name(std::string_view name);

} // namespace maka::receive
