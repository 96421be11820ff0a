#include "store/replica/unfinished.h"

#include "platform/base/filesystem.h"
#include "platform/base/path.h"
#include "platform/fs/temporary_directory.h"

#include <algorithm>

namespace maka::store {

void abandon_copy(ReplicaFiles& files, const Destination& copy) {
    // The second path is where an earlier release built it.
    for (const std::string& path : {files.rebuilding_path(copy),
                                    files.own_directory("rebuilding", copy.identity), files.trash_path()}) {
        if (platform::exists(path)) {
            files.lock();
            platform::remove_tree(path);
        }
    }
}

void set_late_objects_aside(const ReplicaFiles& files) {
    const std::string& path = files.path();
    if (!platform::exists(platform::join(path, "HEAD")) && platform::is_directory(path) &&
        std::ranges::all_of(platform::list_directory(path, 2),
                            [](const platform::DirectoryEntry& entry) { return entry.name == "objects"; })) {
        files.set_aside("objects");
        platform::remove_empty_directory(path); // If the writer is still at it, the next holder tries again.
    }
}

} // namespace maka::store
