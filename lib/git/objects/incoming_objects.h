// Objects on their way into a repository. They lie under temporary names until `install` has made them
// durable, so no crash leaves a name without its data. Add the objects, then call `install`; destroying the
// set before that leaves nothing behind.
#pragma once

#include "git/base/permissions.h"
#include "git/formats/loose_object.h"
#include "git/objects/collision_check.h"
#include "git/packs/pack.h"
#include "git/packs/pack_writer.h"
#include "git/repo/repository.h"
#include "platform/fs/sync_batch.h"
#include "platform/fs/temporary_file.h"

#include <functional>
#include <string>
#include <vector>

namespace maka::git {

// How much a copy may share with its source. Each falls back on the one before. Replicas share nothing, or
// one bad block would damage several. A hard link also shares the owner and the mode.
enum class Sharing { copy, reflink, hard_link };

class IncomingObjects {
public:
    explicit IncomingObjects(const Repository& destination);

    // The next two hash every object that they are given, and add nothing if one is damaged.
    void add_loose(const ObjectId& id, LooseObject source, Sharing sharing = Sharing::copy);
    void add_whole_pack(const Pack& source, Sharing sharing);
    // For the next two, the caller must have hashed the objects.
    void add_loose(const ObjectId& id, const Object& object);
    void add_pack(std::size_t count, const std::function<void(PackWriter&)>& fill);

    // Visits what has been added, before `install`: where each file is, and its name in the object directory.
    void
    for_each_file(const std::function<void(const std::string& path, std::string_view name)>& visit) const;

    // Packs of the destination that are open already, so that `install` need not open them again.
    void reuse_open_packs(std::vector<std::shared_ptr<const Pack>> packs) { open_packs_ = std::move(packs); }

    // Gives the objects their names, with two rounds of syncs: the files, together with what is in `batch`;
    // then their directories. Throws `damaged_object`, with nothing installed, if the repository has other
    // content under one of the ids.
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
        // A pack or an index has no id. A pack is followed by its index.
        std::optional<ObjectId> loose_id = std::nullopt;
    };

    [[nodiscard]] platform::TemporaryFile create(std::string_view prefix) const;
    void stage_loose(platform::TemporaryFile file, const ObjectId& id);
    void stage_pack(platform::TemporaryFile data, platform::TemporaryFile index, const ObjectId& checksum);
    [[nodiscard]] ArrivingObjects open_arrivals() const;
    [[nodiscard]] bool is_there_already(const Arrival& arrival) const;
    void keep(const std::string& stem);

    std::string object_dir_;
    std::vector<std::string> object_dir_and_alternates_;
    HashAlgorithm hash_;
    Permissions permissions_;
    std::vector<std::shared_ptr<const Pack>> open_packs_;
    std::vector<Arrival> arrivals_;
    std::vector<platform::TemporaryFile> keeps_;
    std::uint64_t size_ = 0;
};

} // namespace maka::git
