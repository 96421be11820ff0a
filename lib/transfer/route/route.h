// Which way the data goes. The fast routes are chosen by an allow-list: what they do not know, git does.
#pragma once

#include "git/repo/repository.h"
#include "platform/base/error.h"

#include <optional>
#include <string>
#include <string_view>

namespace maka::transfer {

enum class Route { in_process, bulk, handed_over };
enum class Direction { fetch, push };

std::string_view name_of(Route route);
// What MAKA_ROUTE asks for. It can pick between the fast routes or rule both out, but never overrides a
// reason to hand over.
std::optional<Route> forced_route();
void log_route(Route route, std::string_view reason);

// Why only git's own programs can do the job, if that is so. For example, "the remote has the hook 'update'".
using HandOverReason = std::optional<std::string>;

// Names a hook that a push to the repository would run.
HandOverReason reason_in_hooks(const git::Repository& remote);
// Why only git can be trusted with this one side's objects.
HandOverReason reason_to_hand_over_reading(const git::Repository& repository, Direction direction);
// Why even the list of refs must come from git.
HandOverReason reason_to_hand_over_listing(const git::Repository& remote, Direction direction);
// Why any transfer between these two is handed over. A request may add reasons of its own.
HandOverReason reason_to_hand_over_transfer(const git::Repository& remote, const git::Repository* local,
                                            Direction direction);

// Whether git's own programs may get past this error in reading `source`: a format that only they know, or a
// gap in a shallow or partial clone.
bool is_a_matter_for_git(const git::Repository& source, const Error& error);

} // namespace maka::transfer
