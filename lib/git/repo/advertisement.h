// Refs as git's own services advertise them, with hidden refs, namespaces and any storage format applied.
#pragma once

#include "git/refs/ref_snapshot.h"
#include "git/repo/repository.h"

#include <string_view>

namespace maka::git {

// `service` is "upload-pack" or "receive-pack"; `custom` is as for `service_command`.
RefSnapshot advertised_refs(const Repository& repository, std::string_view service, std::string_view custom);

} // namespace maka::git
