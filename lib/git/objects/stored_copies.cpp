#include "git/objects/stored_copies.h"

#include "git/packs/pack_verifier.h"
#include "platform/base/parallel.h"
#include "platform/base/text.h"

#include <algorithm>
#include <set>

namespace maka::git {
namespace {

// Git goes by the reverse index to find where an entry ends.
void expect_sound_reverse_index(const Pack& pack) {
    const auto file = platform::MappedFile::open(pack.stem() + ".rev");
    if (file && !ends_with_own_checksum(file->bytes(), pack.checksum().hash())) {
        pack.damaged("has a reverse index that does not match its checksum");
    }
}

// Returns the ids that are in no pack.
std::vector<ObjectId> check_packed_copies(ObjectDatabase& objects, const std::vector<ObjectId>& ids) {
    const std::vector<const Pack*> packs = objects.packs();
    std::vector<std::vector<std::uint32_t>> positions(packs.size());
    std::vector<ObjectId> unpacked;
    for (const ObjectId& id : ids) {
        bool is_packed = false;
        for (std::size_t index = 0; index < packs.size(); ++index) {
            if (const auto position = packs[index]->ids().find(id)) {
                positions[index].push_back(*position);
                is_packed = true;
            }
        }
        if (!is_packed) {
            unpacked.push_back(id);
        }
    }
    for (std::size_t index = 0; index < packs.size(); ++index) {
        std::vector<std::uint32_t>& wanted = positions[index];
        if (!wanted.empty()) {
            std::ranges::sort(wanted);
            wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
            expect_sound_reverse_index(*packs[index]);
            packs[index]->verifier().expect_sound(wanted);
            packs[index]->verifier().remember();
        }
    }
    return unpacked;
}

// Returns the ids that have no file.
std::vector<ObjectId> check_loose_copies(const ObjectDatabase& objects, const std::vector<ObjectId>& ids) {
    std::vector<char> is_found(ids.size());
    platform::compute_in_parallel(ids.size(), [&](std::size_t index) {
        for (const std::string& directory : objects.directories()) {
            if (auto loose = LooseObject::open(directory, ids[index])) {
                is_found[index] = static_cast<char>(std::move(*loose).digest(objects.hash()) == ids[index]);
            }
        }
    });
    std::vector<ObjectId> absent;
    for (std::size_t index = 0; index < ids.size(); ++index) {
        if (is_found[index] == 0) {
            absent.push_back(ids[index]);
        }
    }
    return absent;
}

} // namespace

void expect_sound_copies(ObjectDatabase& objects, std::vector<ObjectId> ids) {
    // Loose objects may have been packed meanwhile.
    do {
        ids = check_loose_copies(objects, check_packed_copies(objects, ids));
    } while (!ids.empty() && objects.find_new_packs());
    for (const ObjectId& id : ids) {
        objects.read(id); // This throws for all but the empty tree.
    }
}

void check_trees(ObjectDatabase& objects, const std::vector<ObjectId>& roots,
                 const std::function<bool(std::string_view path)>& is_chosen, std::vector<ObjectId>& blobs) {
    // A tree with its path and a slash, or with no path if no blob below it is chosen.
    using Place = std::pair<ObjectId, std::optional<std::string>>;
    std::set<Place> seen;
    std::vector<Place> pending;
    const auto visit = [&](Place place) {
        if (seen.insert(place).second) {
            pending.push_back(std::move(place));
        }
    };
    for (const ObjectId& root : roots) {
        visit({root, ""});
    }
    while (!pending.empty()) {
        const auto [id, directory] = std::move(pending.back());
        pending.pop_back();
        const Object object = objects.read(id);
        if (object.type == ObjectType::commit || object.type == ObjectType::tag) {
            visit({object.type == ObjectType::tag ? target_of_tag(id, object) : parse_commit(id, object).tree,
                   directory});
        }
        for (std::string_view entries = object.data; object.type == ObjectType::tree && !entries.empty();) {
            const TreeEntry entry = take_tree_entry(id, entries);
            const std::string path = directory ? concat(*directory, entry.name) : "";
            const bool is_wanted = directory && is_chosen(path);
            if (entry.kind == TreeEntry::Kind::tree) {
                visit({entry.id, is_wanted ? std::optional(path + "/") : std::nullopt});
            } else if (entry.kind == TreeEntry::Kind::blob && is_wanted) {
                blobs.push_back(entry.id);
            }
        }
    }
}

} // namespace maka::git
