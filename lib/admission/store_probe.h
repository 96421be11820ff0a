// Finds the store that a path lies in, and checks its directory. Admission reads nothing else of a store: the
// repository's own policy is in its record, and is judged under the lease.
#pragma once

#include "admission/findings.h"
#include "admission/operation.h"
#include "admission/policy.h"
#include "admission/repository_probe.h"

namespace maka::admission {

// The file that makes a directory a store.
constexpr const char* store_descriptor_name = "maka-store.json";

// The nearest store at or above `path`, if there is one.
std::optional<Probe> find_store(const std::string& path);

// The second layer for a store. Returns whether it passed; if not, `findings` has the refusal.
bool check_store(const Probe& probe, const Operation& operation, const Policy& policy, Findings& findings);

} // namespace maka::admission
