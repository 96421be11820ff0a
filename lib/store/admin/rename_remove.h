// Renaming, removing and purging repositories, and clearing away what they leave on the nodes.
//
// A rename freezes the old name, establishes the new one with an identity of its own, and then marks the old
// one as gone. Each step is a transaction, so a kill or a `recover` in between loses nothing, and running the
// command again finishes it. To remove is to rename to a name that users cannot type.
#pragma once

#include "store/admin/job.h"
#include "store/admin/node_list.h"

namespace maka::store {

// A dry run only checks the names.
void rename(Store& store, const std::string& from, const std::string& to, RunMode mode = RunMode::apply);
void remove(Store& store, const std::string& name, RunMode mode = RunMode::apply);

// The present names of the removed repositories that were called `name`, the latest last.
std::vector<std::string> removed_as(Store& store, const std::string& name);
// The same list, but throws `repository_missing` if it is empty.
std::vector<std::string> expect_removed(Store& store, const std::string& name);
// Deletes a removed repository for good. `name` is one that `removed_as` gives.
void purge(Store& store, const std::string& name);

struct Leftovers {
    // Repositories whose rename or purge is unfinished, for `finish_leaving`.
    std::vector<std::string> leaving;
    // The repository and node of each copy on a node that is not a member, for `discard_stray`.
    std::vector<std::pair<std::string, std::string>> strays;
    // By node: why it could not be searched.
    std::map<std::string, Error> unseen;
};
// With `only`, it looks only at the repositories that began under the same name as that one, which include
// its own earlier names.
Leftovers find_leftovers(Store& store, const std::optional<std::string>& only = std::nullopt);

// Finishes a rename or purge that was cut off, or had to leave a node out. It is complete once nothing is
// left under the name.
Removal finish_leaving(Store& store, const std::string& name);

// Removes a replica from a node that is not a member, provided that every member is current and it has no
// commit of the log that they lack. A failure is only a warning.
Removal discard_stray(Store& store, const std::string& name, const std::string& node);

} // namespace maka::store
