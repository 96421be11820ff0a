// The part of a disk that is kept from new objects, so that the commands which free space can still run.
//
// Other programs do not respect it. So there is also a small directory, the ballast, which is deleted for the
// sake of those commands once the disk is full.
#pragma once

#include "platform/fs/machine.h"

#include <optional>
#include <string>

namespace maka::store {

enum class Room {
    ample,
    low,
    none, // The reserve is reached.
};

Room room_in(platform::Space space);
// Unless there is ample room, the words that follow "the disk" in a message, such as "is full: ...".
std::optional<std::string> lack_of_room(platform::Space space);

constexpr const char* room_hint =
    "free some space there, remove and purge a repository, or drain the node; see: "
    "git maka status <store>";

// Throws `disk_full` once the reserve is reached.
void expect_room_for_objects(const std::string& directory, platform::Space space);
// Throws `disk_full` once less is free than the ballast takes.
void expect_room_for_refs(const std::string& directory, platform::Space space);

// Makes the ballast in `directory`, unless it is there or room is short. It never fails.
void keep_ballast(const std::string& directory);
void drop_ballast_if_full(const std::string& directory);

} // namespace maka::store
