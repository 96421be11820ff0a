// One round of syncs. They run at the same time, so the round costs about one wait for the disk.
#pragma once

#include <map>
#include <string>

namespace maka::platform {

class SyncBatch {
public:
    void add(std::string path) { must_exist_[std::move(path)] = true; }
    // For what another process may remove meanwhile, as `git gc` does with empty directories.
    void add_if_present(std::string path) { must_exist_.emplace(std::move(path), false); }

    // Makes all that was added durable, and empties the batch. Returns false if a path given to
    // `add_if_present` was absent.
    bool flush();

private:
    std::map<std::string, bool> must_exist_;
};

} // namespace maka::platform
