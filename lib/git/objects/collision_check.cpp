#include "git/objects/collision_check.h"

#include "git/base/damage.h"
#include "git/formats/loose_object.h"
#include "git/objects/history.h"
#include "git/packs/pack_hashing.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#include <algorithm>
#include <map>
#include <mutex>

namespace maka::git {
namespace {

// Contents are compared by this hash, which has no known collision, so that neither need be in memory.
constexpr HashAlgorithm strong_hash = HashAlgorithm::sha256;

struct ExistingCopy {
    ObjectId id;
    ObjectId digest;
    std::string path;
};

std::shared_ptr<const Pack> open_if_usable(const std::string& stem, HashAlgorithm hash) {
    try {
        return Pack::open(stem, hash);
    } catch (const Error& error) {
        if (error.fault() != Fault::unknown_format && !is_forbidden_pack(stem)) {
            throw;
        }
        return nullptr;
    }
}

class CollisionCheck {
public:
    CollisionCheck(const ArrivingObjects& arriving,
                   const std::vector<std::shared_ptr<const Pack>>& open_packs)
        : arriving_(arriving) {
        for (const auto& pack : open_packs) {
            open_packs_[pack->stem()] = pack;
        }
        for (const LooseFile& file : arriving.loose) {
            loose_paths_[file.id] = &file.path;
        }
        count_ = loose_paths_.size();
        for (const auto& pack : arriving.packs) {
            count_ += pack->ids().count();
        }
    }

    void find_copies_in(const std::string& object_dir) {
        find_loose_copies(object_dir);
        for (const std::string& stem : list_pack_stems(object_dir)) {
            const auto open = open_packs_.find(stem);
            const auto pack = open != open_packs_.end() ? open->second : open_if_usable(stem, arriving_.hash);
            if (pack && !arrives_again(*pack)) {
                passes_check([&] { find_packed_copies(*pack); });
            }
        }
    }

    void compare() {
        IdMap<ObjectId> digests;
        for (const auto& pack : arriving_.packs) {
            std::vector<std::uint32_t> positions;
            for (const ExistingCopy& copy : copies_) {
                if (const auto position = pack->ids().find(copy.id)) {
                    positions.push_back(*position);
                }
            }
            for_each_digest(*pack, positions,
                            [&](const ObjectId& id, const ObjectId& digest) { digests[id] = digest; });
        }
        for (const ExistingCopy& copy : copies_) {
            if (const auto path = loose_paths_.find(copy.id); path != loose_paths_.end()) {
                const auto digest = digest_if_sound(*path->second, copy.id, strong_hash);
                if (!digest) {
                    fail(std::make_error_code(std::errc::io_error), "read", *path->second);
                }
                digests[copy.id] = *digest;
            }
            if (digests[copy.id] != copy.digest) {
                throw Error(
                    Fault::damaged_object,
                    concat(quote(copy.path), " already holds other content under the id ", copy.id.hex()),
                    "run 'git fsck' in that repository; if it finds no damage, the new object is forged");
            }
        }
    }

private:
    template <typename Take>
    static void for_each_digest(const Pack& pack, std::span<const std::uint32_t> positions,
                                const Take& take) {
        if (positions.empty()) {
            return;
        }
        DeltaForest forest(pack, positions);
        std::mutex mutex;
        hash_entries(forest, positions, strong_hash, [&](std::uint32_t position, const ObjectId& digest) {
            const std::lock_guard lock(mutex);
            take(pack.ids().at(position), digest);
        });
    }

    [[nodiscard]] bool arrives(const ObjectId& id) const {
        return loose_paths_.contains(id) || std::ranges::any_of(arriving_.packs, [&](const auto& pack) {
                   return pack->ids().find(id).has_value();
               });
    }

    [[nodiscard]] bool arrives_again(const Pack& existing) const {
        return std::ranges::any_of(arriving_.packs, [&](const auto& pack) {
            return pack->index().bytes() == existing.index().bytes() &&
                   pack->data().bytes() == existing.data().bytes();
        });
    }

    template <typename Visit>
    void for_each_arriving(const Visit& visit) const {
        for (const LooseFile& file : arriving_.loose) {
            visit(file.id);
        }
        for (const auto& pack : arriving_.packs) {
            for (std::uint32_t position = 0; position < pack->ids().count(); ++position) {
                visit(pack->ids().at(position));
            }
        }
    }

    void find_loose_copies(const std::string& object_dir) {
        constexpr std::size_t most_looked_up = 2048;
        const auto add = [&](const ObjectId& id) {
            const std::string path = loose_path(object_dir, id);
            if (const auto digest = digest_if_sound(path, id, strong_hash)) {
                copies_.push_back({id, *digest, path});
            }
        };
        if (count_ <= most_looked_up) {
            return for_each_arriving(add);
        }
        for (const auto& [start, kind] : platform::list_directory(object_dir)) {
            for (const auto& file : start.size() == 2
                                        ? platform::list_directory(platform::join(object_dir, start))
                                        : std::vector<platform::DirectoryEntry>()) {
                if (const auto id = ObjectId::parse(start + file.name, arriving_.hash); id && arrives(*id)) {
                    add(*id);
                }
            }
        }
    }

    // Goes through the pack's ids or the arriving ones, whichever are fewer.
    void find_packed_copies(const Pack& pack) {
        std::vector<std::uint32_t> positions;
        if (pack.ids().count() < count_) {
            for (std::uint32_t position = 0; position < pack.ids().count(); ++position) {
                if (arrives(pack.ids().at(position))) {
                    positions.push_back(position);
                }
            }
        } else {
            for_each_arriving([&](const ObjectId& id) {
                if (const auto position = pack.ids().find(id)) {
                    positions.push_back(*position);
                }
            });
        }
        IdSet digested;
        const auto add = [&](const ObjectId& id, const ObjectId& digest) {
            digested.insert(id);
            copies_.push_back({id, digest, pack.stem() + ".pack"});
        };
        for_each_digest(pack, positions, add);
        // Git still reads an entry that fails only its CRC, or is followed by spare bytes.
        for (const std::uint32_t position : positions) {
            const ObjectId id = pack.ids().at(position);
            const auto read = [&] { return pack.rebuild(pack.chain_at(pack.offset_at(position))); };
            if (const auto object = digested.contains(id) ? std::nullopt : unless_damaged(read)) {
                add(id, id_of(*object, strong_hash));
            }
        }
    }

    const ArrivingObjects& arriving_;
    std::map<std::string_view, std::shared_ptr<const Pack>> open_packs_;
    IdMap<const std::string*> loose_paths_;
    std::size_t count_ = 0;
    std::vector<ExistingCopy> copies_;
};

} // namespace

void expect_no_collision(const ArrivingObjects& arriving, const std::vector<std::string>& object_dirs,
                         const std::vector<std::shared_ptr<const Pack>>& open_packs) {
    if (arriving.loose.empty() && arriving.packs.empty()) {
        return;
    }
    CollisionCheck collisions(arriving, open_packs);
    for (const std::string& directory : object_dirs) {
        collisions.find_copies_in(directory);
    }
    collisions.compare();
}

} // namespace maka::git
