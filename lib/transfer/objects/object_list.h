// Which objects a transfer must move: those that the wanted ones reach and the destination's refs do not.
// The list may hold more than that, but only what the wanted ones reach, and nothing twice.
#pragma once

#include "transfer/objects/haves.h"
#include "transfer/route/route.h"

#include <cstdint>
#include <vector>

namespace maka::transfer {

struct ListedObject {
    git::ObjectId id;
    // The same for versions of one file, which make good deltas of each other. Zero for commits.
    std::uint32_t path_hash = 0;
    // The type that the walk assumed, if it looked. The copy must check it, since the walk followed no link
    // out of a supposed blob.
    std::optional<git::ObjectType> type = std::nullopt;
    // Where the source has the object packed, if that is known yet.
    std::optional<git::PackedObject> packed = std::nullopt;
};

// Newest first.
using ObjectList = std::vector<ListedObject>;

constexpr std::uint32_t root_path_hash = 2166136261;
constexpr std::uint32_t path_hash_factor = 16777619;

inline std::uint32_t path_hash_of(std::string_view path, std::uint32_t start = root_path_hash) {
    for (const char letter : path) {
        start = (start ^ static_cast<unsigned char>(letter)) * path_hash_factor;
    }
    return start;
}

// Past this many commits and trees, a bulk walk may be quicker. In a large repository it takes more.
constexpr std::size_t longest_walk_in_process = 4000;

// The default of git's `core.maxTreeDepth`. Whether to take a deeper tree is left to git.
constexpr std::size_t deepest_tree = 2048;
// Throws `unknown_format` if `depth` is beyond `deepest_tree`.
void expect_tree_depth(const git::ObjectId& tree, std::size_t depth);

// Picks the route by the size of the job, and logs it. It checks that each commit, tree and tag
// parses, and that each link leads to an object of the type that it says. Throws `missing_object` or
// `damaged_object`.
ObjectList list_missing_objects(git::OpenRepository& source, Haves& haves,
                                const std::vector<git::ObjectId>& wanted);

} // namespace maka::transfer
