// Refs as git's own services advertise them, with hidden refs, namespaces and any storage format applied.
#pragma once

#include "git/refs/ref_snapshot.h"
#include "git/repo/repository.h"
#include "git/repo/service.h"

#include <string_view>

namespace maka::git {

// Runs `upload-pack` or `receive-pack`, or the user's command in its place, and reads its list.
RefSnapshot advertised_refs(const Repository& repository, Service service, const CustomService& custom);

} // namespace maka::git
