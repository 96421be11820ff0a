#include "store/replica/loose_files.h"

#include "git/refs/ref_name.h"
#include "git/refs/ref_reader.h"
#include "platform/base/path.h"

namespace maka::store {

LooseFiles::LooseFiles(const std::string& git_dir, git::HashAlgorithm hash) {
    git::RefReader reader({git_dir, git_dir, platform::join(git_dir, "objects")}, hash);
    const auto counts_as_ref = [&](const std::string& name) {
        return git::is_valid_ref_name(name) &&
               (git::parse_ref_file(git::read_ref_file(reader.path_of(name)).value_or(""), hash) ||
                reader.packed()->find(name));
    };
    for (std::vector<std::string> directories{"refs"}; !directories.empty();) {
        const std::string directory = std::move(directories.back());
        directories.pop_back();
        for (const auto& [entry, kind] : platform::list_directory(platform::join(git_dir, directory))) {
            const std::string name = platform::join(directory, entry);
            if (kind == platform::FileKind::directory) {
                directories.push_back(name);
            } else if (name.ends_with(".lock")) {
                locks.push_back(name);
            } else {
                (counts_as_ref(name) ? refs : strays).push_back(name);
            }
        }
    }
}

} // namespace maka::store
