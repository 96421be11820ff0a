// What a command makes of refs that cannot be read. It fails where it depends on one, and else only warns.
//
// Git alone knows which refs it wants. So one whose value is lost is listed with the zero id, as
// `upload-pack` lists it: git keeps its copy, and asks for that id only if it depends on the ref.
#pragma once

#include "git/refs/ref_snapshot.h"
#include "git/repo/repository.h"
#include "helper/push_sources.h"
#include "transfer/route/route.h"

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace maka::helper {

// Whether the calling git may delete its copies of the refs that it is not shown. `local` may be null.
bool may_prune(const git::Repository* local);

// Throws where the calling git could take an unreadable ref for an absent one, whatever it is shown.
void expect_safe_to_list(const git::UnreadableRefs& unreadable);

// The names to list with the zero id. `local` may be null.
std::set<std::string> names_to_list_as_broken(const git::UnreadableRefs& unreadable,
                                              transfer::Direction direction, const git::Repository* local,
                                              std::string_view remote_name);

// For each request that depends on an unreadable ref of either side, that ref's fault, by the remote's ref.
// Git asks to delete a ref whose local source it cannot read.
std::map<std::string, Error> faults_of(const std::vector<PushRequest>& requests,
                                       const git::RefSnapshot& listed, const git::Repository& local,
                                       std::string_view remote_name);

} // namespace maka::helper
