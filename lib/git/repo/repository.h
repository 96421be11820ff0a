// A repository as it was when it was opened: its layout, configuration and format.
#pragma once

#include "git/base/config.h"
#include "git/base/layout.h"
#include "git/base/object_id.h"
#include "platform/base/filesystem.h"

#include <string>
#include <vector>

namespace maka::git {

// `local` is the repository in which the user's git runs; its programs get the user's environment.
enum class Side { local, remote };

struct Repository {
    // Throws `unknown_format` for a hash that Maka has never heard of.
    Repository(Layout its_layout, Config its_config, Side its_side);

    Layout layout;
    Config config;
    Side side;
    // The common directory's identity. It changes if the repository is replaced by another at the same path.
    platform::FileIdentity identity;
    HashAlgorithm hash = HashAlgorithm::sha1;
    // The refs are loose files and `packed-refs`, known to be in their usual place. Any other refs are read
    // and written only by git's programs.
    bool has_file_refs = true;
    std::vector<std::string> alternates;
    // Globs for further variables that programs on the remote's side may see.
    std::vector<std::string> passed_variables;

    [[nodiscard]] bool is_bare() const;
    [[nodiscard]] bool is_partial() const;
    // Shallow or partial: history or objects may be missing by design.
    [[nodiscard]] bool is_incomplete() const;
    // The commits at which a shallow repository's history is cut off.
    [[nodiscard]] std::vector<ObjectId> shallow_boundary() const;
    // True of a new repository; it reads no ref, so it also works on a clone that is half made.
    // With reftable, where HEAD is stored among the refs, it is true only of such a clone.
    [[nodiscard]] bool has_no_refs() const;
    // The object directory, then its alternates.
    [[nodiscard]] std::vector<std::string> object_directories() const;
};

} // namespace maka::git
