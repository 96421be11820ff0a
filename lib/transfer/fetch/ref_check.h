// A look at a remote's refs before git's own programs read them. Those pass over some refs that they cannot
// read, so that a fetch would prune its copies, and they stop at stray files that nothing depends on.
#pragma once

#include "git/refs/ref_snapshot.h"
#include "git/repo/repository.h"
#include "git/repo/service.h"
#include "transfer/route/route.h"

#include <optional>
#include <string>
#include <string_view>

namespace maka::transfer {

// Whether the client may delete its copies of the refs that it is not shown.
enum class Pruning { never, possible };

// Reads every loose ref, and all of `packed-refs` if that is small or the client prunes. The result is empty
// unless the refs are stored as files.
git::RefSnapshot check_refs(const git::Repository& remote, Pruning pruning = Pruning::never);

// A ref that git's programs would take for absent, or null. One that has no value of its own counts only for
// a client that may prune.
const git::UnreadableRef* what_git_would_miss(const git::UnreadableRefs& unreadable,
                                              Pruning pruning = Pruning::never);

Error packed_refs_out_of_order();

// What would go wrong if the client took `upload-pack`'s word for these refs.
std::optional<Error> what_git_would_misread(const git::RefSnapshot& checked, Pruning pruning);

// Corrects the refs that one of git's services has listed.
git::RefSnapshot corrected(git::RefSnapshot advertised, const git::RefSnapshot& checked);

// Throws for a pipe among the refs if git is an older one, which would open it and wait for ever.
void expect_git_not_to_hang(const git::UnreadableRefs& unreadable, const git::Repository& remote);

// The command to run in place of `upload-pack` or `receive-pack`: the user's `custom` one, or else one that
// hides the stray and broken refs at which git would stop, if there are any. Throws if the service would
// hang.
git::CustomService service_beside(const git::UnreadableRefs& unreadable, const git::Repository& remote,
                                  Direction direction, const git::CustomService& custom);

// Warns about each unreadable ref, up to ten.
void warn_about(const git::UnreadableRefs& unreadable);

} // namespace maka::transfer
