// Whether a replica has all the objects that it needs, and whether they are sound.
// A check that cannot run throws: it has found nothing.
#pragma once

#include "git/repo/diagnostics.h"
#include "git/repo/repository.h"
#include "platform/base/error.h"
#include "store/model/ref_table.h"

namespace maka::store {

// Whether the error says only that a check could not run, and nothing about the objects.
bool is_failure_to_check(const Error& error);

// Whether all that `tips` reach is there, on the assumption that all that `trusted` reaches is there.
bool is_complete(const git::Repository& repository, const std::vector<git::ObjectId>& tips,
                 const RefTable& trusted);

// What is wrong with the stored bytes, or with what the refs reach, if anything is. A malformed object
// that was stored faithfully is no damage: it would be the same on every replica.
std::optional<std::string> find_damage(const git::Repository& replica);

// The error by which a git program that failed in `repository` names a corrupt object, or one that is indeed
// missing or unreadable. Throws `git_failed` if there is none.
std::string confirmed_finding(const git::Diagnostics& said, const git::Repository& repository);

} // namespace maka::store
