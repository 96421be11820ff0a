#include "transfer/route/route.h"

#include "git/refs/ref_name.h"
#include "git/refs/ref_reader.h"
#include "git/repo/config_files.h"
#include "git/repo/config_syntax.h"
#include "git/repo/known_variables.h"
#include "git/repo/settings.h"
#include "platform/base/error.h"
#include "platform/base/log.h"
#include "platform/base/path.h"
#include "platform/base/system.h"
#include "platform/base/text.h"
#include "transfer/route/known_config.h"

#include <array>

namespace maka::transfer {
namespace {

using platform::join;

constexpr std::array<std::string_view, 3> route_names = {"in-process", "bulk", "handed-over"};

std::string_view side_of(const git::Repository& repository) {
    return repository.side == git::Side::remote ? "the remote" : "the local repository";
}

HandOverReason reason_in_config(const git::Repository& repository, Direction direction) {
    const git::ConfigEntry* entry = first_unknown_setting(repository, direction);
    return entry == nullptr ? HandOverReason() : concat(side_of(repository), " sets ", entry->key);
}

HandOverReason reason_in_environment() {
    const auto variable = git::first_unknown_variable();
    return variable ? concat(*variable, " is set") : HandOverReason();
}

// `receive-pack` judges a fast-forward through the remote's replace refs.
HandOverReason reason_in_replace_refs(const git::Repository& remote) {
    if (remote.config.boolean("receive.denyNonFastForwards") != true) {
        return std::nullopt;
    }
    // Loose first: `pack-refs` adds a ref to `packed-refs` before it removes the loose file.
    git::RefReader refs(remote.layout, remote.hash);
    const bool has_any =
        !platform::list_directory(refs.path_of("refs/replace"), 1).empty() ||
        git::RefSnapshot({"HEAD", std::nullopt}, {}, refs.packed()).conflicts_with("refs/replace");
    return has_any ? "the remote has replace refs, and takes only fast-forwards" : HandOverReason();
}

// Whether the job can be tried on a shallow or partial repository.
enum class Gaps { tolerated, handed_over };

HandOverReason reason_in_objects(const git::Repository& repository, Gaps gaps) {
    if (repository.hash != git::HashAlgorithm::sha1) {
        return concat(side_of(repository), " uses ", name_of(repository.hash));
    }
    if (gaps == Gaps::handed_over && repository.is_incomplete()) {
        return concat(side_of(repository), " is shallow or partial");
    }
    if (platform::exists(join(repository.layout.common_dir, "info/grafts"))) {
        return concat(side_of(repository), " has grafts");
    }
    return std::nullopt;
}

HandOverReason reason_in_local(const git::Repository& local, Direction direction) {
    if (HandOverReason reason = reason_in_environment()) {
        return reason;
    }
    // Older protocols refuse objects that no ref names.
    if (direction == Direction::fetch && local.config.integer("protocol.version").value_or(2) != 2) {
        return "protocol.version is not 2";
    }
    // A push from a shallow or partial clone is tried, and handed over only if it meets a gap.
    const HandOverReason reason =
        reason_in_objects(local, direction == Direction::fetch ? Gaps::handed_over : Gaps::tolerated);
    return reason ? reason : reason_in_config(local, direction);
}

} // namespace

std::string_view name_of(Route route) {
    return route_names.at(static_cast<std::size_t>(route));
}

std::optional<Route> forced_route() {
    const std::string name = to_lower(trim(setting::route_variable.read().value_or("")));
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

void log_route(Route route, std::string_view reason) {
    log::debug("route", {{"route", name_of(route)}, {"cause", reason}});
}

HandOverReason reason_in_hooks(const git::Repository& remote) {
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

HandOverReason reason_to_hand_over_reading(const git::Repository& repository, Direction direction) {
    return repository.side == git::Side::local ? reason_in_local(repository, direction)
                                               : reason_in_objects(repository, Gaps::handed_over);
}

HandOverReason reason_to_hand_over_listing(const git::Repository& remote, Direction direction) {
    if (!remote.has_file_refs) {
        return "the remote's refs are not stored as files";
    }
    if (!git::namespace_prefix().empty()) {
        return "GIT_NAMESPACE is set";
    }
    if (HandOverReason reason = reason_in_environment()) {
        return reason;
    }
    if (direction == Direction::fetch && remote.hash != git::HashAlgorithm::sha1) {
        return reason_in_objects(remote, Gaps::tolerated); // Tags must be read to be peeled.
    }
    return reason_in_config(remote, direction);
}

HandOverReason reason_to_hand_over_transfer(const git::Repository& remote, const git::Repository* local,
                                            Direction direction) {
    HandOverReason reason = forced_route() == Route::handed_over
                                ? "MAKA_ROUTE asks for it"
                                : reason_to_hand_over_listing(remote, direction);
    reason = reason ? reason : reason_in_objects(remote, Gaps::handed_over);
    if (!reason && direction == Direction::push) {
        reason = reason_in_hooks(remote);
        reason = reason ? reason : reason_in_replace_refs(remote);
    }
    return reason || local == nullptr ? reason : reason_in_local(*local, direction);
}

bool is_a_matter_for_git(const git::Repository& source, const Error& error) {
    return error.fault() == Fault::unknown_format ||
           (error.fault() == Fault::missing_object && source.is_incomplete());
}

} // namespace maka::transfer
