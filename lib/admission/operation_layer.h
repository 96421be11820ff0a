// The third layer: is this operation granted, can it write, and are the locks that it needs free?
#pragma once

#include "admission/findings.h"
#include "admission/operation.h"
#include "admission/policy.h"
#include "git/repo/repository.h"

namespace maka::admission {

void check_operation(const git::Repository& repository, const Operation& operation, const Policy& policy,
                     Findings& findings);

// A store has no lock files, and its nodes judge for themselves whether they can write.
void check_store_operation(const std::string& store, const Operation& operation, const Policy& policy,
                           Findings& findings);

// For the list before a push any grant will do, so that each ref that is then refused gets its own answer.
std::optional<Refusal> check_anything_granted(const Grants& grants, std::string_view where);

// Refuses unless every source allows `action` on `ref`, or on some ref if that is empty.
std::optional<Refusal> check_granted(const Grants& grants, Action action, std::string_view ref,
                                     std::string_view where);

} // namespace maka::admission
