#include "transfer/route/directory_syncer.h"

#include "platform/base/path.h"

#include <algorithm>

namespace maka::transfer {

using platform::join;

std::map<std::string, std::int64_t> DirectorySyncer::read_stamps() const {
    std::map<std::string, std::int64_t> stamps;
    for (const auto& [name, kind] : platform::list_directory(layout_.object_dir)) {
        const std::string path = join(layout_.object_dir, name);
        if (const auto status =
                name.size() == 2 || name == "pack" ? platform::status_of(path) : std::nullopt) {
            stamps[path] = status->change_stamp;
        }
    }
    return stamps;
}

void DirectorySyncer::sync_changes() const {
    std::int64_t latest_before = 0;
    for (const auto& [path, stamp] : stamps_) {
        latest_before = std::max(latest_before, stamp);
    }
    platform::SyncBatch syncs;
    syncs.add(layout_.object_dir);
    for (const auto& [path, stamp] : read_stamps()) {
        // The filesystem's clock is coarse: a change within the same tick leaves the stamp as it was.
        const auto before = stamps_.find(path);
        if (before == stamps_.end() || before->second != stamp || stamp == latest_before) {
            syncs.add_if_present(path);
        }
    }
    if (!syncs.flush()) {
        // `git gc` has packed an object already, and does not sync the pack's name.
        syncs.add_if_present(join(layout_.object_dir, "pack"));
        syncs.flush();
    }

    for (const std::string& ref : refs_) {
        const std::string& home = layout_.home_of_ref(ref);
        syncs.add(home);
        if (!has_file_refs_) {
            syncs.add(join(home, "reftable"));
            continue;
        }
        syncs.add_if_present(join(home, ref));
        for (std::string_view parent = platform::parent_of(ref); parent != ".";
             parent = platform::parent_of(parent)) {
            syncs.add_if_present(join(home, parent));
        }
    }
    if (!syncs.flush()) {
        // The ref was deleted, or `pack-refs`, which does not sync, has moved it.
        syncs.add_if_present(join(layout_.common_dir, "packed-refs"));
        syncs.add(layout_.common_dir);
        syncs.flush();
    }
}

void add_skeleton(const git::Layout& layout, platform::SyncBatch& syncs) {
    for (const char* part : {"HEAD", "config", "refs", "refs/heads", "objects", "."}) {
        syncs.add_if_present(join(layout.common_dir, part));
    }
    if (const std::string parent(platform::parent_of(layout.common_dir));
        !platform::check_access(parent, platform::Access::read)) {
        syncs.add_if_present(parent);
    }
}

} // namespace maka::transfer
