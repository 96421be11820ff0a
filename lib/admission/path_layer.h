// The first layer: does the URL lead to a directory that the user may go to?
#pragma once

#include "admission/address.h"
#include "admission/findings.h"
#include "admission/policy.h"
#include "admission/repository_probe.h"

#include <optional>

namespace maka::admission {

// Returns what the path leads to, or nothing after adding a refusal to `findings`.
std::optional<Probe> check_path(const Address& address, const Policy& policy, Findings& findings);

// Does the same for a store's own directory, which need not exist.
std::optional<Probe> check_store_path(const Address& address, const Policy& policy, Findings& findings);

// Refuses `real_path` unless it is inside the roots and any alias's directory.
std::optional<Refusal> check_confined(Layer layer, const std::string& real_path, const Policy& policy,
                                      const std::string& alias_directory);

} // namespace maka::admission
