#include "store/objects/bare_repository.h"

#include "git/repo/scratch_repository.h"
#include "git/repo/settings.h"
#include "platform/base/error.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/fs/durable.h"

namespace maka::store {
namespace {

using platform::join;

// Stock git may read a replica, but neither pushes to it, nor packs its refs, nor prunes it.
constexpr std::string_view replica_config = R"([extensions]
	preciousObjects = true
[maka]
	replica = true
[receive]
	hideRefs = refs
[gc]
	auto = 0
	packRefs = false
	pruneExpire = never
[maintenance]
	auto = false
)";

} // namespace

std::string replica_config_for(git::HashAlgorithm hash) {
    return git::bare_config_for(hash, replica_config);
}

void make_replica_directories(const std::string& path) {
    for (const char* directory : {"refs/heads", "refs/tags", "objects/pack", "objects/info"}) {
        platform::make_directories_durably(join(path, directory));
    }
}

void lay_out_replica(const std::string& path, git::HashAlgorithm hash, const std::string& head) {
    make_replica_directories(path);
    platform::replace_file_durably(join(path, "config"), replica_config_for(hash));
    platform::replace_file_durably(join(path, "HEAD"), git::head_file_for(head));
}

git::Repository open_bare(const std::string& path, git::HashAlgorithm hash) {
    return {{path, path, join(path, "objects")},
            git::Config({{git::Scope::local, "extensions.objectformat", std::string(name_of(hash))},
                         {git::Scope::local, setting::replica.name, "true"}}),
            git::Side::remote};
}

} // namespace maka::store
