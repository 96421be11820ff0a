#include "transfer/object_list.h"

#include "git/pack_verifier.h"
#include "git/ref_reader.h"
#include "platform/error.h"
#include "platform/log.h"
#include "platform/text.h"
#include "transfer/graph_walk.h"
#include "transfer/object_walk.h"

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

std::size_t count_packed(Endpoint& source) {
    std::size_t count = 0;
    for (const git::Pack* pack : source.objects.packs()) {
        count += pack->ids().count();
    }
    return count;
}

// As in a clone or a first push. The main line of history is taken to be much of a repository.
bool wants_most(Endpoint& source, Holdings& holdings, const std::vector<git::ObjectId>& wanted) {
    const git::Repository& repository = source.repository;
    if (!repository.has_file_refs || !holdings.is_empty()) {
        return false;
    }
    const git::RefValue head = git::RefReader(repository.layout, repository.hash).resolve("HEAD").id;
    return head && std::ranges::find(wanted, *head) != wanted.end();
}

Walked walk_in_process(Endpoint& source, Holdings& holdings, const std::vector<git::ObjectId>& wanted) {
    return {walk_objects(source, holdings, wanted, SIZE_MAX).value(), Route::in_process, ""};
}

// An earlier transfer may have found what the largest pack's part of the history is.
std::optional<ObjectList> list_by_closure(Endpoint& source, Holdings& holdings,
                                          const std::vector<git::ObjectId>& wanted) {
    const std::vector<const git::Pack*> packs = source.objects.packs();
    const auto closure = packs.empty() ? std::nullopt : packs.front()->verifier().closure();
    if (!closure) {
        return std::nullopt;
    }
    return walk_to_closure(source, holdings, wanted, *packs.front(), *closure,
                           std::max(longest_walk_in_process, count_packed(source) / scanned_per_read));
}

Walked list_in_bulk(Endpoint& source, Holdings& holdings, const std::vector<git::ObjectId>& wanted) {
    try {
        if (auto list = holdings.is_empty() ? list_by_closure(source, holdings, wanted) : std::nullopt) {
            return {std::move(*list), Route::bulk, ", by a remembered walk"};
        }
        return {walk_link_graph(source, holdings, wanted), Route::bulk, ", by a scan of the packs"};
    } catch (const Error& error) {
        // The walk by object finds any sound copy, and says exactly what is wrong if there is none.
        log::debug("scan-abandoned", {{"cause", error.what()}});
    }
    return walk_in_process(source, holdings, wanted);
}

Walked list_by_best_route(Endpoint& source, Holdings& holdings, const std::vector<git::ObjectId>& wanted) {
    // The scan would take what a shallow or partial clone lacks for damage.
    if (source.repository.is_incomplete() || forced_route() == Route::in_process) {
        return walk_in_process(source, holdings, wanted);
    }
    if (forced_route() != Route::bulk &&
        !(wants_most(source, holdings, wanted) && count_packed(source) > fewest_to_scan)) {
        // Counting would open the packs, which most small pushes never do.
        const auto budget = [&] { return count_packed(source) / scanned_per_read; };
        if (auto list = walk_objects(source, holdings, wanted, longest_walk_in_process, budget)) {
            return {std::move(*list), Route::in_process, ""};
        }
    }
    return list_in_bulk(source, holdings, wanted);
}

} // namespace

void expect_tree_depth(const git::ObjectId& tree, std::size_t depth) {
    if (depth > deepest_tree) {
        throw Error(Fault::unknown_format,
                    concat("tree ", tree.hex(), " is nested more than ", deepest_tree, " deep"));
    }
}

ObjectList list_missing_objects(Endpoint& source, Holdings& holdings,
                                const std::vector<git::ObjectId>& wanted) {
    Walked walked = list_by_best_route(source, holdings, wanted);
    while (holdings.revise()) {
        walked = list_by_best_route(source, holdings, wanted);
    }
    log_route(walked.route, concat(walked.list.size(), " objects", walked.how));
    return std::move(walked.list);
}

} // namespace maka::transfer
