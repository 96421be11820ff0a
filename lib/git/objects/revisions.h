// Questions that a push asks of the local repository. Git answers those that cannot be answered in process.
#pragma once

#include "git/objects/open_repository.h"

#include <string>
#include <vector>

namespace maka::git {

// What each names now, if anything.
std::vector<RefValue> ask_for_revisions(const Repository& local, const std::vector<std::string>& revisions);

enum class Relation { fast_forward, diverged, not_commits, old_is_unknown };

// By the commits as they are stored, since the remote has none of the local grafts or replacements.
Relation relate(OpenRepository& local, const ObjectId& old_id, const ObjectId& new_id);
// As the user's git sees them, through whatever grafts and replace refs it honours. It runs git.
Relation relate_as_replaced(const Repository& local, const ObjectId& old_id, const ObjectId& new_id);

} // namespace maka::git
