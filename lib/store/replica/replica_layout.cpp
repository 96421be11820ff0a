#include "store/replica/replica_layout.h"

#include "git/base/hasher.h"
#include "platform/base/file.h"
#include "platform/base/filesystem.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/fs/durable.h"

#include <algorithm>

namespace maka::store {
namespace {

using platform::FileKind;
using platform::join;

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, name) > 0;
}

bool is_own_file(std::string_view name) {
    return is_one_of(name, {"HEAD", "config", "packed-refs", applied_file, intent_file, journal_file});
}

bool is_temporary(std::string_view name) {
    return name.starts_with("tmp_") || name.starts_with(".tmp-") || name.ends_with(".lock");
}

bool is_sound_index(const std::string& path, git::HashAlgorithm hash) {
    const auto file = platform::MappedFile::open(path);
    return !file || git::ends_with_own_checksum(file->bytes(), hash);
}

bool belongs_among_packs(const std::string& directory, const std::string& name, git::HashAlgorithm hash) {
    const std::size_t dot = std::min(name.rfind('.'), name.size());
    const std::string stem = join(directory, name.substr(0, dot));
    const std::string extension = name.substr(dot);
    if (is_one_of(extension, {".pack", ".keep"})) {
        // These two arrive before the index.
        std::string_view checksum = std::string_view(name).substr(0, dot);
        return (take_prefix(checksum, "pack-") && git::ObjectId::parse(checksum, hash)) ||
               platform::exists(stem + ".idx");
    }
    if (is_one_of(extension, {".idx", ".mtimes"})) {
        return platform::exists(stem + ".pack");
    }
    return (is_one_of(extension, {".rev", ".bitmap"}) || name == "multi-pack-index") &&
           is_sound_index(join(directory, name), hash);
}

bool belongs_in(const std::string& objects, const std::string& directory, const std::string& name,
                git::HashAlgorithm hash) {
    if (directory == "pack") {
        return belongs_among_packs(join(objects, directory), name, hash);
    }
    if (directory == "info") {
        return name == "packs" ||
               (name == "commit-graph" && is_sound_index(join(objects, "info/commit-graph"), hash));
    }
    return git::ObjectId::parse(directory + name, hash).has_value();
}

} // namespace

TopFiles::TopFiles(const std::string& git_dir) {
    for (const auto& [name, kind] : platform::list_directory(git_dir)) {
        const bool is_directory = is_one_of(name, {"refs", "objects", "hooks"});
        const bool is_file = is_own_file(name) || is_one_of(name, {"description", "git-daemon-export-ok"}) ||
                             name.starts_with(staged_prefix);
        if (name.ends_with(".lock")) {
            locks.push_back(name);
        } else if (!is_file && is_own_file(name.substr(0, name.find(platform::replacement_infix)))) {
            temporary.push_back(name);
        } else if (!(is_directory && kind != FileKind::file) && !(is_file && kind != FileKind::directory)) {
            strays.push_back(name);
        } else if (name == "refs") {
            has_refs = true;
        }
    }
}

std::vector<std::string> strays_among_objects(const std::string& git_dir, git::HashAlgorithm hash) {
    const std::string objects = join(git_dir, "objects");
    std::vector<std::string> strays;
    for (const auto& [directory, kind] : platform::list_directory(objects)) {
        if (is_temporary(directory)) {
            continue;
        }
        const bool is_fan_out =
            directory.size() == 2 && directory.find_first_not_of("0123456789abcdef") == std::string::npos;
        if (kind == FileKind::file || !(is_fan_out || is_one_of(directory, {"pack", "info"}))) {
            strays.push_back(join("objects", directory));
            continue;
        }
        for (const auto& [name, inner_kind] : platform::list_directory(join(objects, directory))) {
            if (!is_temporary(name) &&
                (inner_kind == FileKind::directory || !belongs_in(objects, directory, name, hash))) {
                strays.push_back(concat("objects/", directory, "/", name));
            }
        }
    }
    return strays;
}

} // namespace maka::store
