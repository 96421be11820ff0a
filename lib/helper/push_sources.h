// What the sources of a push meant when git chose them.
//
// Git sends a source's name and not its id, and only after the `pre-push` hook and the pushes of submodules,
// by when the name may mean a commit that nobody approved. So each is read here when git reads it: the refs
// before the remote is listed; `HEAD` and expressions such as `main~2` when the list ends.
#pragma once

#include "git/refs/ref_snapshot.h"
#include "git/repo/repository.h"

#include <future>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace maka::helper {

struct PushRequest {
    // Any revision of the local repository; empty to delete.
    std::string source;
    std::string ref;
    bool force = false;
    // From `--force-with-lease`: the update is forced, provided that the remote's ref has this value.
    std::optional<git::RefValue> lease = std::nullopt;
};

class PushSources {
public:
    // Starts to read the refs, in the background, so that this overlaps with git's own reading.
    explicit PushSources(git::Repository local);

    // Call `pin_refs` before anything that may wait, and `pin_expressions` just before git gets the end of
    // the list.
    void pin_refs();
    void pin_expressions(const std::string& remote_name);

    // The id of each request's source; a deletion has none. Throws `bad_request` for a source that names
    // nothing, or whose meaning may have changed since git read it.
    [[nodiscard]] std::vector<git::RefValue> resolve(const std::vector<PushRequest>& requests) const;

private:
    [[nodiscard]] git::RefValue pinned_value(const std::string& source) const;
    [[nodiscard]] bool any_ref_has_moved() const;
    [[nodiscard]] bool head_has_switched_to(const std::string& branch) const;

    git::Repository local_;
    std::shared_future<git::RefSnapshot> refs_;
    std::map<std::string, git::RefValue> expressions_;
};

} // namespace maka::helper
