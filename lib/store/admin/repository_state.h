// Changes to one repository that move no ref, and holding off its pushes.
#pragma once

#include "platform/process/process.h"
#include "store/admin/create.h"

namespace maka::store {

// Makes `ref` the default branch. Throws `bad_request` if the repository has branches, but not this one.
LaggingNodes set_head(Store& store, const std::string& name, const std::string& ref);

// Sets a key that `policy_key` has given, or removes it if there is no `value`.
LaggingNodes set_repository_policy(Store& store, const std::string& name, const std::string& key,
                                   const std::optional<std::string>& value);

// Runs a program while holding the repository's lease, with the token in MAKA_FENCING_TOKEN. If the lease is
// lost, the program is stopped, and this throws `lease_lost`.
platform::Exit run_under_lease(Store& store, const std::string& name, std::vector<std::string> arguments);

} // namespace maka::store
