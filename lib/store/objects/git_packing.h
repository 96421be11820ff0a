// Lists, packs and indexes objects with git's own programs, for repositories that Maka cannot read itself.
#pragma once

#include "platform/process/process.h"
#include "store/model/node.h"

namespace maka::store {

// All the ids whose history the request leaves out.
std::vector<git::ObjectId> held_tips(const ObjectRequest& request);

// Those of `ids` that are there, without fetching any that a partial clone lacks.
std::vector<git::ObjectId> present_in(const git::Repository& repository,
                                      const std::vector<git::ObjectId>& ids);

// One id on each line, after `prefix`, for the standard input of git's programs.
std::string revision_lines(const std::vector<git::ObjectId>& ids, std::string_view prefix = {});

// Writes the requested objects into a new pack at `path`, unchecked and with no index.
void pack_with_git(const git::Repository& source, const ObjectRequest& request, const std::string& path);

// Checks every object of `<stem>.pack` with git's own code, and writes `<stem>.idx`.
void index_pack(const git::Repository& repository, const std::string& stem);

// Runs git in `repository` and returns its output. Its progress lines show that a long job goes on, and
// nobody sees them. Throws `damaged_object` only if git objects to the data.
std::string run_with_progress(platform::Command command, const git::Repository& repository);

} // namespace maka::store
