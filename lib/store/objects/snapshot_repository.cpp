#include "store/objects/snapshot_repository.h"

#include "git/base/quoting.h"
#include "platform/base/error.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "store/objects/bare_repository.h"

namespace maka::store {
namespace {

using platform::join;

constexpr std::string_view snapshot_config = R"([uploadpack]
	allowFilter = true
	allowAnySHA1InWant = true
)";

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

SnapshotRepository::SnapshotRepository(const git::Repository& lender, const RefTable& refs)
    : repository_(lay_out_snapshot(directory_.path(), refs, lender.layout.object_dir)) {}

SnapshotRepository::SnapshotRepository(const RefTable& refs, const std::string& parent)
    : directory_(parent.empty() ? platform::TemporaryDirectory() : platform::TemporaryDirectory(parent)),
      repository_(lay_out_snapshot(directory_.path(), refs, {})) {}

} // namespace maka::store
