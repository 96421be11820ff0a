// Git can be told to sync the files that it writes, but never syncs a directory, so their names may not
// survive a power cut. This finds the directories that one of its programs has changed, and syncs them.
#pragma once

#include "git/repo/repository.h"
#include "platform/fs/sync_batch.h"

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace maka::transfer {

class DirectorySyncer {
public:
    // Call before the program runs.
    explicit DirectorySyncer(const git::Repository& repository)
        : layout_(repository.layout), has_file_refs_(repository.has_file_refs), stamps_(read_stamps()) {}

    // Notes a ref that the program has changed, by the name under which it is stored.
    void add_ref(std::string name) { refs_.push_back(std::move(name)); }
    // Call after the program has run. It syncs the objects' directories first, and then those of the refs.
    void sync_changes() const;

private:
    [[nodiscard]] std::map<std::string, std::int64_t> read_stamps() const;

    git::Layout layout_;
    bool has_file_refs_;
    std::vector<std::string> refs_;
    std::map<std::string, std::int64_t> stamps_;
};

// `git init` syncs nothing, so the first push must make the repository itself durable.
void add_skeleton(const git::Layout& layout, platform::SyncBatch& syncs);

} // namespace maka::transfer
