#include "transfer/object_list.h"

#include "git/programs.h"
#include "git/quoting.h"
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
// Past this, git's larger cache of delta bases pays.
constexpr std::size_t largest_budget = 100'000;

struct Walked {
    ObjectList list;
    Route route;
    std::string_view how;
};

ObjectList list_with_git(const Endpoint& source, Holdings& holdings,
                         const std::vector<git::ObjectId>& wanted) {
    platform::Command command = git::git_command(source.repository, {"rev-list", "--objects", "--stdin"});
    command.environment["GIT_NO_REPLACE_OBJECTS"] = "1";
    // Git believes these caches unchecked, and nothing walks the objects again after it.
    git::add_config(command.environment, "core.commitGraph", "false");
    git::add_config(command.environment, "core.multiPackIndex", "false");
    std::string input;
    for (const git::ObjectId& id : wanted) {
        input += concat(id.hex(), "\n");
    }
    git::ObjectDatabase& held = holdings.destination().objects;
    for (const git::ObjectId& id : holdings.tips()) {
        input += held.seems_to_have(id) ? concat("^", id.hex(), "\n") : "";
    }
    command.input = std::move(input);
    // So that git can follow the destination's tips down to the history that both have.
    std::string& borrowed = command.environment["GIT_ALTERNATE_OBJECT_DIRECTORIES"];
    for (const std::string& directory : held.directories()) {
        borrowed += concat(borrowed.empty() ? "" : ":", git::c_quote(directory));
    }

    ObjectList list;
    git::for_each_output_line(command, [&](std::string_view line) {
        const bool has_path = line.find(' ') != std::string_view::npos;
        const auto id = git::ObjectId::parse(take_until(line, ' '), source.repository.hash);
        if (!id) {
            throw Error(Fault::git_failed, "'git rev-list' printed a line without an id");
        }
        list.push_back({*id, has_path ? path_hash_of(line) : 0});
    });
    return list;
}

// Throws if an object is why git's walk failed.
void name_faulty_object(Endpoint& source, Holdings& holdings, const std::vector<git::ObjectId>& wanted) {
    const ObjectList list = walk_objects(source, holdings, wanted, SIZE_MAX).value_or(ObjectList());
    // The walk reads no blob.
    for (const ListedObject& object : list) {
        if (!source.objects.type_of(object.id)) {
            source.objects.missing(object.id);
        }
    }
}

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

Walked list_in_bulk(Endpoint& source, Holdings& holdings, const std::vector<git::ObjectId>& wanted,
                    bool scans_packs) {
    if (scans_packs) {
        try {
            return {walk_link_graph(source, holdings, wanted), Route::bulk, ", by a scan of the packs"};
        } catch (const Error& error) {
            // The fault may lie in an object that this transfer does not need.
            log::debug("scan-abandoned", {{"cause", error.what()}});
        }
    }
    try {
        return {list_with_git(source, holdings, wanted), Route::bulk, ", by git's walk"};
    } catch (const Error&) {
        name_faulty_object(source, holdings, wanted);
        throw;
    }
}

Walked list_by_best_route(Endpoint& source, Holdings& holdings, const std::vector<git::ObjectId>& wanted) {
    // Git would take a shallow edge for a root, and fetch what a partial clone lacks.
    const std::optional<Route> route = source.repository.is_incomplete() ? Route::in_process : forced_route();
    const bool is_most = route != Route::in_process && wants_most(source, holdings, wanted);
    if (route != Route::bulk && !(is_most && count_packed(source) > fewest_to_scan)) {
        // Counting would open the packs, which most small pushes never do.
        const auto budget = [&] {
            return route == Route::in_process
                       ? SIZE_MAX
                       : std::min(count_packed(source) / scanned_per_read, largest_budget);
        };
        if (auto list = walk_objects(source, holdings, wanted, longest_walk_in_process, budget)) {
            return {std::move(*list), Route::in_process, ""};
        }
    }
    return list_in_bulk(source, holdings, wanted,
                        is_most || count_packed(source) <= 4 * scanned_per_read * largest_budget);
}

} // namespace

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
