// The part of a disk that is kept from new objects, so that the commands which free space can still run.
//
// Other programs do not respect it. So there is also a small directory, the ballast, which is deleted for the
// sake of those commands once the disk is full.
#pragma once

#include "platform/fs/machine.h"

#include <string>

namespace maka::store {

enum class Room {
    ample,
    low,
    none, // The reserve is reached.
};

Room room_in(platform::Space space);
// In words; empty if it is ample.
std::string lack_of_room(platform::Space space);

constexpr const char* room_hint =
    "free some space there, remove and purge a repository, or drain the node; see: "
    "git maka status <store>";

// Each throws `disk_full`: the first once the reserve is reached, and the second once only the ballast is
// left.
void expect_room_for_objects(const std::string& directory, platform::Space space);
void expect_room_for_refs(const std::string& directory, platform::Space space);

// Makes the ballast in `directory`, unless it is there or room is short. It never fails.
void keep_ballast(const std::string& directory);
void drop_ballast_if_full(const std::string& directory);

} // namespace maka::store
