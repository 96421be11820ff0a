#include "platform/fs/sync_batch.h"

#include "platform/base/error.h"
#include "platform/base/filesystem.h"
#include "platform/base/parallel.h"
#include "platform/base/path.h"

#include <atomic>
#include <set>
#include <utility>
#include <vector>

namespace maka::platform {
namespace {

constexpr std::size_t most_threads = 64;
// Syncing a whole filesystem also waits for other programs' data, so it pays only for very many files.
constexpr std::size_t most_single_syncs = 512;

using Paths = std::vector<std::pair<std::string, bool>>;

bool sync_whole_filesystems(const Paths& paths) {
    std::set<std::uint64_t> synced_devices;
    for (const auto& [path, must_exist] : paths) {
        const auto status = status_of(path);
        if (!status || (synced_devices.insert(status->identity.device).second && !sync_filesystem(path))) {
            return false;
        }
    }
    return true;
}

} // namespace

bool SyncBatch::flush() {
    const Paths paths(must_exist_.begin(), must_exist_.end());
    must_exist_.clear();
    if (paths.size() > most_single_syncs && sync_whole_filesystems(paths)) {
        return true;
    }
    std::atomic<bool> all_present = true;
    parallel_for(paths.size(), most_threads, [&](std::size_t index) {
        const auto& [path, must_exist] = paths[index];
        const std::error_code error = sync_path(path);
        if (!must_exist && is_absent(error)) {
            all_present = false;
        } else {
            check(error, "sync", path);
        }
    });
    return all_present;
}

} // namespace maka::platform
