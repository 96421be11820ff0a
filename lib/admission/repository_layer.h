// The second layer: is it a whole repository, of an owner that the user trusts, with no part outside the
// roots?
#pragma once

#include "admission/address.h"
#include "admission/findings.h"
#include "admission/policy.h"
#include "admission/repository_probe.h"
#include "git/repo/repository.h"

#include <optional>

namespace maka::admission {

// Returns the opened repository, or nothing after adding a refusal to `findings`.
std::optional<git::Repository> check_repository(const Probe& probe, const Address& address,
                                                const Policy& policy, Findings& findings);

std::optional<Refusal> check_store_owner(const Probe& store, const Policy& policy);

} // namespace maka::admission
