#include "store/bare_repository.h"

#include "git/quoting.h"
#include "platform/durable.h"
#include "platform/error.h"
#include "platform/file.h"
#include "platform/path.h"
#include "platform/text.h"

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

constexpr std::string_view snapshot_config = R"([uploadpack]
	allowFilter = true
	allowAnySHA1InWant = true
)";

std::string config_for(git::HashAlgorithm hash, std::string_view more) {
    return concat("[core]\n\trepositoryFormatVersion = 1\n\tbare = true\n",
                  hash == git::HashAlgorithm::sha1
                      ? ""
                      : concat("[extensions]\n\tobjectFormat = ", name_of(hash), "\n"),
                  more);
}

git::Repository lay_out_snapshot(const std::string& path, const RefTable& refs, const std::string& borrowed) {
    for (const char* directory : {"refs", "objects", "objects/info", "objects/pack"}) {
        check(platform::make_directory(join(path, directory)), "create a directory in", path);
    }
    platform::write_new_file(join(path, "config"), config_for(refs.hash(), snapshot_config));
    platform::write_new_file(join(path, "HEAD"), head_file_for(refs.head()));
    platform::write_new_file(join(path, "packed-refs"), refs.text());
    if (!borrowed.empty()) {
        platform::write_new_file(join(path, "objects/info/alternates"), git::c_quote(borrowed) + "\n");
    }
    return open_bare(path, refs.hash());
}

} // namespace

std::string head_file_for(const std::string& head) {
    return concat("ref: ", head, "\n");
}

void lay_out_replica(const std::string& path, git::HashAlgorithm hash, const std::string& head) {
    for (const char* directory : {"refs/heads", "refs/tags", "objects/pack", "objects/info"}) {
        platform::make_directories_durably(join(path, directory));
    }
    platform::replace_file_durably(join(path, "config"), config_for(hash, replica_config));
    platform::replace_file_durably(join(path, "HEAD"), head_file_for(head));
}

git::Repository open_bare(const std::string& path, git::HashAlgorithm hash) {
    return {{path, path, join(path, "objects")},
            git::Config({{git::Scope::local, "extensions.objectformat", std::string(name_of(hash))},
                         {git::Scope::local, "maka.replica", "true"}}),
            git::Side::remote};
}

SnapshotRepository::SnapshotRepository(const git::Repository& lender, const RefTable& refs)
    : repository_(lay_out_snapshot(directory_.path(), refs, lender.layout.object_dir)) {}

SnapshotRepository::SnapshotRepository(const RefTable& refs, const std::string& parent)
    : directory_(parent.empty() ? platform::TemporaryDirectory() : platform::TemporaryDirectory(parent)),
      repository_(lay_out_snapshot(directory_.path(), refs, {})) {}

} // namespace maka::store
