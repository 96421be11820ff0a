#include "store/objects/object_files.h"

#include "git/packs/pack.h"
#include "platform/base/filesystem.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#include <algorithm>

namespace maka::store {

using git::ObjectId;
using platform::join;

ObjectFiles::ObjectFiles(const git::Repository& replica) {
    const std::string& objects = replica.layout.object_dir;
    for (const auto& [directory, kind] : platform::list_directory(objects)) {
        if (kind != platform::FileKind::directory) {
            add(join(objects, directory), std::nullopt);
            continue;
        }
        for (const platform::DirectoryEntry& entry : platform::list_directory(join(objects, directory))) {
            add(concat(objects, "/", directory, "/", entry.name),
                ObjectId::parse(directory + entry.name, replica.hash));
        }
    }
    std::ranges::sort(packs);
}

void ObjectFiles::add(const std::string& path, const std::optional<ObjectId>& id) {
    const auto size_of = [](const std::string& file) {
        return platform::status_of(file).value_or(platform::FileStatus()).size;
    };
    if (id) {
        loose.push_back(*id);
        loose_bytes += size_of(path);
    } else if (platform::file_name_of(path).starts_with("tmp_")) {
        temporary_files.push_back(path);
    } else if (constexpr std::string_view extension = ".idx"; path.ends_with(extension)) {
        const std::string stem = path.substr(0, path.size() - extension.size());
        packs.emplace_back(size_of(stem + ".pack"), stem);
    }
}

std::uint64_t ObjectFiles::bytes() const {
    std::uint64_t sum = loose_bytes;
    for (const auto& [size, stem] : packs) {
        sum += size;
    }
    return sum;
}

void ObjectFiles::leave_out_large_packs() {
    std::size_t kept = 0;
    std::uint64_t smaller = loose_bytes;
    for (std::size_t index = 0; index < packs.size(); smaller += packs[index++].first) {
        kept = packs[index].first <= 2 * smaller ? index + 1 : kept;
    }
    packs.resize(kept);
}

std::vector<ObjectId> ObjectFiles::ids(git::HashAlgorithm hash) const {
    std::vector<ObjectId> all = loose;
    for (const auto& [size, stem] : packs) {
        const std::unique_ptr<git::Pack> pack = git::Pack::open(stem, hash);
        for (std::uint32_t position = 0; pack && position < pack->ids().count(); ++position) {
            all.push_back(pack->ids().at(position));
        }
    }
    return all;
}

} // namespace maka::store
