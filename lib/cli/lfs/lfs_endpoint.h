// git-lfs tells its agent only the name of a remote, so the agent must work out the URL as git-lfs did.
#pragma once

#include "cli/common/workspace.h"
#include "transfer/route/route.h"

#include <string>

namespace maka::cli {

struct LfsEndpoint {
    std::string url;
    // False if the URL comes from `.lfsconfig`, which anyone who can commit may write.
    bool is_from_user;
};

// Throws `bad_url` unless it is a Maka URL.
LfsEndpoint find_lfs_endpoint(const Workspace& workspace, const std::string& remote,
                              transfer::Direction direction);

} // namespace maka::cli
