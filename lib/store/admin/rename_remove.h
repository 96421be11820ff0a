// Renaming, removing and purging repositories, and clearing away what they leave on the nodes.
//
// A rename freezes the old name, establishes the new one with an identity of its own, and then marks the old
// one as gone. Each step is a transaction, so a kill or a `recover` in between loses nothing, and running the
// command again finishes it. To remove is to rename to a name that users cannot type.
#pragma once

#include "store/commit/store.h"

namespace maka::store {

// A `dry_run` only checks the names.
void rename(Store& store, const std::string& from, const std::string& to, bool dry_run = false);
void remove(Store& store, const std::string& name, bool dry_run = false);

// The present names of the removed repositories that were called `name`, the latest last.
std::vector<std::string> removed_as(Store& store, const std::string& name);
// For good.
void purge(Store& store, const std::string& name);

struct Leftovers {
    // For `finish_leaving`.
    std::vector<std::string> leaving;
    // Repository and node, for `discard_stray`.
    std::vector<std::pair<std::string, std::string>> strays;
    // By node: why it could not be searched.
    std::map<std::string, Error> unseen;
};
// With `only`, those of the repositories that began under the same name as that one: its earlier names are
// among them.
Leftovers find_leftovers(Store& store, const std::optional<std::string>& only = std::nullopt);

// Finishes a rename or purge that was cut off, or had to leave a node out. True if nothing is left of it.
bool finish_leaving(Store& store, const std::string& name);

// Removes a replica from a node that is not a member, provided that every member is current and it has no
// commit of the log that they lack. A failure is only a warning. True if it is gone.
bool discard_stray(Store& store, const std::string& name, const std::string& node);

} // namespace maka::store
