// Objects on their way into a repository. They lie under temporary names until `install` has made them
// durable, so no crash leaves a name without its data. Destroying it first leaves nothing behind.
#pragma once

#include "git/loose_object.h"
#include "git/pack.h"
#include "git/pack_writer.h"
#include "git/permissions.h"
#include "git/repository.h"
#include "platform/sync_batch.h"
#include "platform/temporary_file.h"

#include <functional>
#include <string>
#include <vector>

namespace maka::git {

// How much a copy may share with its source. Each falls back on the one before. Replicas share nothing, or
// one bad block would damage several.
enum class Sharing { copy, reflink, hard_link };

class IncomingObjects {
public:
    explicit IncomingObjects(const Repository& destination);

    // Each of these checks the data that it is given, and adds nothing if that is damaged.
    void add_loose(const ObjectId& id, LooseObject source, Sharing sharing = Sharing::copy);
    void add_whole_pack(const Pack& source, Sharing sharing);
    // These do not.
    void add_loose(const ObjectId& id, const Object& object);
    void add_pack(std::size_t count, const std::function<void(PackWriter&)>& fill);

    // Visits what has been added, before `install`: where each file is, and its name in the object directory.
    void
    for_each_file(const std::function<void(const std::string& path, std::string_view name)>& visit) const;

    // Two rounds of syncs: the files, together with what is in `batch`; then their directories.
    void install(platform::SyncBatch& batch);

    // The `.keep` files that hold `git gc` off the new packs until refs name their objects. They last as long
    // as this object, unless `release_last_keep` gives one away.
    [[nodiscard]] bool keeps_a_pack() const { return !keeps_.empty(); }
    std::string release_last_keep();

    [[nodiscard]] std::uint64_t size() const { return size_; }

private:
    struct Arrival {
        platform::TemporaryFile file;
        std::string final_path;
    };

    [[nodiscard]] platform::TemporaryFile create(std::string_view prefix) const;
    void stage(platform::TemporaryFile file, std::string final_path);
    [[nodiscard]] std::string stem_for(const ObjectId& checksum) const;
    void keep(const std::string& stem);

    std::string object_dir_;
    HashAlgorithm hash_;
    Permissions permissions_;
    std::vector<Arrival> arrivals_;
    std::vector<platform::TemporaryFile> keeps_;
    std::uint64_t size_ = 0;
};

} // namespace maka::git
