#include "transfer/object_list.h"

#include "git/programs.h"
#include "git/quoting.h"
#include "platform/error.h"
#include "platform/text.h"
#include "transfer/object_walk.h"

namespace maka::transfer {
namespace {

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

} // namespace

ObjectList list_missing_objects(Endpoint& source, Holdings& holdings,
                                const std::vector<git::ObjectId>& wanted) {
    // Git would take a shallow edge for a root, and fetch what a partial clone lacks.
    const std::optional<Route> route = source.repository.is_incomplete() ? Route::in_process : forced_route();
    if (route != Route::bulk) {
        const std::size_t budget = route == Route::in_process ? SIZE_MAX : longest_walk_in_process;
        if (auto list = walk_objects(source, holdings, wanted, budget)) {
            log_route(Route::in_process, concat(list->size(), " objects"));
            return std::move(*list);
        }
    }
    try {
        ObjectList list = list_with_git(source, holdings, wanted);
        log_route(Route::bulk, concat(list.size(), " objects"));
        return list;
    } catch (const Error&) {
        name_faulty_object(source, holdings, wanted);
        throw;
    }
}

} // namespace maka::transfer
