// Questions that a push asks of the local repository. Git answers those that cannot be answered in process.
#pragma once

#include "transfer/endpoint.h"

#include <string>
#include <vector>

namespace maka::transfer {

// What each names now, if anything.
std::vector<git::RefValue> ask_for_revisions(const git::Repository& local,
                                             const std::vector<std::string>& revisions);

enum class Relation { fast_forward, diverged, not_commits, old_is_unknown };

// By the commits as they are stored, since the remote has none of the local grafts or replacements.
Relation relate(Endpoint& local, const git::ObjectId& old_id, const git::ObjectId& new_id);
// As the user's git sees them, through whatever grafts and replace refs it honours. It runs git.
Relation relate_as_replaced(const git::Repository& local, const git::ObjectId& old_id,
                            const git::ObjectId& new_id);

} // namespace maka::transfer
