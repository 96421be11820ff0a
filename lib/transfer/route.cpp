#include "transfer/route.h"

#include "git/config_files.h"
#include "git/config_syntax.h"
#include "git/known_variables.h"
#include "git/ref_name.h"
#include "git/ref_reader.h"
#include "platform/error.h"
#include "platform/log.h"
#include "platform/path.h"
#include "platform/system.h"
#include "platform/text.h"
#include "transfer/known_config.h"

#include <array>

namespace maka::transfer {
namespace {

using platform::environment_variable;
using platform::join;

constexpr std::array<std::string_view, 3> route_names = {"in-process", "bulk", "handed-over"};

std::string_view side_of(const git::Repository& repository) {
    return repository.side == git::Side::remote ? "the remote" : "the local repository";
}

Cause cause_in_config(const git::Repository& repository, Direction direction) {
    const git::ConfigEntry* entry = first_unknown_setting(repository, direction);
    return entry == nullptr ? Cause() : concat(side_of(repository), " sets ", entry->key);
}

Cause cause_in_environment() {
    const auto variable = git::first_unknown_variable();
    return variable ? concat(*variable, " is set") : Cause();
}

// `receive-pack` judges a fast-forward through the remote's replace refs.
Cause cause_in_replace_refs(const git::Repository& remote) {
    if (remote.config.boolean("receive.denyNonFastForwards") != true) {
        return std::nullopt;
    }
    // Loose first: `pack-refs` adds a ref to `packed-refs` before it removes the loose file.
    git::RefReader refs(remote.layout, remote.hash);
    const bool has_any =
        !platform::list_directory(refs.path_of("refs/replace"), 1).empty() ||
        git::RefSnapshot({"HEAD", std::nullopt}, {}, refs.packed()).conflicts_with("refs/replace");
    return has_any ? "the remote has replace refs, and takes only fast-forwards" : Cause();
}

Cause cause_in_objects(const git::Repository& repository, bool must_be_complete) {
    if (repository.hash != git::HashAlgorithm::sha1) {
        return concat(side_of(repository), " uses ", name_of(repository.hash));
    }
    if (must_be_complete && repository.is_incomplete()) {
        return concat(side_of(repository), " is shallow or partial");
    }
    if (platform::exists(join(repository.layout.common_dir, "info/grafts"))) {
        return concat(side_of(repository), " has grafts");
    }
    return std::nullopt;
}

Cause cause_in_local(const git::Repository& local, Direction direction) {
    if (Cause cause = cause_in_environment()) {
        return cause;
    }
    // Older protocols refuse objects that no ref names.
    if (direction == Direction::fetch && local.config.integer("protocol.version").value_or(2) != 2) {
        return "protocol.version is not 2";
    }
    // A push from a shallow or partial clone is tried, and handed over only if it meets a gap.
    const Cause cause = cause_in_objects(local, direction == Direction::fetch);
    return cause ? cause : cause_in_config(local, direction);
}

} // namespace

std::string_view name_of(Route route) {
    return route_names.at(static_cast<std::size_t>(route));
}

std::optional<Route> forced_route() {
    const std::string name = to_lower(trim(environment_variable("MAKA_ROUTE").value_or("")));
    for (const Route route : {Route::in_process, Route::bulk, Route::handed_over}) {
        if (name == name_of(route)) {
            return route;
        }
    }
    if (!name.empty()) {
        throw Error(Fault::bad_config, concat("MAKA_ROUTE is ", quote(name)),
                    "use in-process, bulk or handed-over");
    }
    return std::nullopt;
}

void log_route(Route route, std::string_view cause) {
    log::debug("route", {{"route", name_of(route)}, {"cause", cause}});
}

Cause cause_in_hooks(const git::Repository& remote) {
    const auto chosen = remote.config.text("core.hooksPath");
    const auto path = chosen && !git::has_path_keyword(*chosen) ? git::expand_path(*chosen) : std::nullopt;
    if (chosen && path.value_or("").empty()) {
        return concat("only git can find the hooks, as core.hooksPath is ", quote(*chosen));
    }
    // Git runs these hooks in the git directory, so a relative path starts there.
    const std::string directory =
        path ? join(remote.layout.git_dir, *path) : join(remote.layout.common_dir, "hooks");
    for (const char* hook :
         {"pre-receive", "update", "proc-receive", "reference-transaction", "post-receive", "post-update"}) {
        if (platform::FileStatus status;
            !platform::is_absent(platform::get_status(join(directory, hook), status))) {
            return concat("the remote has the hook ", quote(hook));
        }
    }
    return std::nullopt;
}

Cause cause_for_reading(const git::Repository& repository, Direction direction) {
    return repository.side == git::Side::local ? cause_in_local(repository, direction)
                                               : cause_in_objects(repository, true);
}

Cause cause_for_listing(const git::Repository& remote, Direction direction) {
    if (!remote.has_file_refs) {
        return "the remote's refs are not stored as files";
    }
    if (!git::namespace_prefix().empty()) {
        return "GIT_NAMESPACE is set";
    }
    if (Cause cause = cause_in_environment()) {
        return cause;
    }
    if (direction == Direction::fetch && remote.hash != git::HashAlgorithm::sha1) {
        return cause_in_objects(remote, false); // Tags must be read to be peeled.
    }
    return cause_in_config(remote, direction);
}

Cause cause_for_transfer(const git::Repository& remote, const git::Repository* local, Direction direction) {
    Cause cause = forced_route() == Route::handed_over ? "MAKA_ROUTE asks for it"
                                                       : cause_for_listing(remote, direction);
    cause = cause ? cause : cause_in_objects(remote, true);
    if (!cause && direction == Direction::push) {
        cause = cause_in_hooks(remote);
        cause = cause ? cause : cause_in_replace_refs(remote);
    }
    return cause || local == nullptr ? cause : cause_in_local(*local, direction);
}

} // namespace maka::transfer
