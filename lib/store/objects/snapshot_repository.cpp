#include "store/objects/snapshot_repository.h"

#include "store/objects/bare_repository.h"

namespace maka::store {
namespace {

constexpr std::string_view snapshot_config = R"([uploadpack]
	allowFilter = true
	allowAnySHA1InWant = true
)";

} // namespace

SnapshotRepository::SnapshotRepository(const git::Repository& lender, const RefTable& refs)
    : scratch_({refs.hash(), refs.head(), refs.text(), snapshot_config, &lender}),
      repository_(open_bare(scratch_.layout().git_dir, refs.hash())) {}

SnapshotRepository::SnapshotRepository(const RefTable& refs, const std::optional<std::string>& parent)
    : scratch_({refs.hash(), refs.head(), refs.text(), snapshot_config}, parent),
      repository_(open_bare(scratch_.layout().git_dir, refs.hash())) {}

} // namespace maka::store
