#include "transfer/objects/object_list.h"

#include "git/packs/pack_verifier.h"
#include "git/refs/ref_reader.h"
#include "platform/base/error.h"
#include "platform/base/log.h"
#include "platform/base/text.h"
#include "transfer/objects/graph_walk.h"
#include "transfer/objects/object_walk.h"

#include <algorithm>

namespace maka::transfer {
namespace {

// Below this many packed objects, any walk is quick.
constexpr std::size_t fewest_to_scan = 1000;
// A scan takes in this many packed objects in the time that the walk in process reads one commit or tree.
constexpr std::size_t scanned_per_read = 8;

struct Walked {
    ObjectList list;
    Route route;
    std::string_view how;
};

std::size_t count_packed(git::OpenRepository& source) {
    std::size_t count = 0;
    for (const git::Pack* pack : source.objects.packs()) {
        count += pack->ids().count();
    }
    return count;
}

// As in a clone or a first push. The main line of history is taken to be much of a repository.
bool wants_most(git::OpenRepository& source, Haves& haves, const std::vector<git::ObjectId>& wanted) {
    const git::Repository& repository = source.repository;
    if (!repository.has_file_refs || !haves.is_empty()) {
        return false;
    }
    const git::RefValue head = git::RefReader(repository.layout, repository.hash).resolve("HEAD").id;
    return head && std::ranges::find(wanted, *head) != wanted.end();
}

Walked walk_in_process(git::OpenRepository& source, Haves& haves, const std::vector<git::ObjectId>& wanted) {
    return {walk_objects(source, haves, wanted, SIZE_MAX).value(), Route::in_process, ""};
}

// An earlier transfer may have found what the largest pack's part of the history is.
std::optional<ObjectList> list_by_closure(git::OpenRepository& source, Haves& haves,
                                          const std::vector<git::ObjectId>& wanted) {
    const std::vector<const git::Pack*> packs = source.objects.packs();
    const auto closure = packs.empty() ? std::nullopt : packs.front()->verifier().closure();
    if (!closure) {
        return std::nullopt;
    }
    return walk_to_closure(source, haves, wanted, *packs.front(), *closure,
                           std::max(longest_walk_in_process, count_packed(source) / scanned_per_read));
}

Walked list_in_bulk(git::OpenRepository& source, Haves& haves, const std::vector<git::ObjectId>& wanted) {
    try {
        if (auto list = haves.is_empty() ? list_by_closure(source, haves, wanted) : std::nullopt) {
            return {std::move(*list), Route::bulk, ", by a remembered walk"};
        }
        return {walk_link_graph(source, haves, wanted), Route::bulk, ", by a scan of the packs"};
    } catch (const Error& error) {
        // The walk by object finds any sound copy, and says exactly what is wrong if there is none.
        log::debug("scan-abandoned", {{"cause", error.what()}});
    }
    return walk_in_process(source, haves, wanted);
}

Walked list_by_best_route(git::OpenRepository& source, Haves& haves,
                          const std::vector<git::ObjectId>& wanted) {
    // The scan would take what a shallow or partial clone lacks for damage.
    if (source.repository.is_incomplete() || forced_route() == Route::in_process) {
        return walk_in_process(source, haves, wanted);
    }
    if (forced_route() != Route::bulk &&
        !(wants_most(source, haves, wanted) && count_packed(source) > fewest_to_scan)) {
        // Counting would open the packs, which most small pushes never do.
        const auto budget = [&] { return count_packed(source) / scanned_per_read; };
        if (auto list = walk_objects(source, haves, wanted, longest_walk_in_process, budget)) {
            return {std::move(*list), Route::in_process, ""};
        }
    }
    return list_in_bulk(source, haves, wanted);
}

} // namespace

void expect_tree_depth(const git::ObjectId& tree, std::size_t depth) {
    if (depth > deepest_tree) {
        throw Error(Fault::unknown_format,
                    concat("tree ", tree.hex(), " is nested more than ", deepest_tree, " deep"));
    }
}

ObjectList list_missing_objects(git::OpenRepository& source, Haves& haves,
                                const std::vector<git::ObjectId>& wanted) {
    Walked walked = list_by_best_route(source, haves, wanted);
    while (haves.revise()) {
        walked = list_by_best_route(source, haves, wanted);
    }
    log_route(walked.route, concat(walked.list.size(), " objects", walked.how));
    return std::move(walked.list);
}

} // namespace maka::transfer
