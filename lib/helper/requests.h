// The lines of a `fetch` or `push` batch, each without its first word. What does not parse throws
// `bad_request`.
#pragma once

#include "helper/options.h"
#include "helper/push_sources.h"

#include <string>
#include <vector>

namespace maka::helper {

// Throws the fault of any ref in `unreadable` that git asks for.
std::vector<git::ObjectId> parse_fetches(const std::vector<std::string>& lines, git::HashAlgorithm hash,
                                         const git::UnreadableRefs& unreadable = {});

std::vector<PushRequest> parse_pushes(const std::vector<std::string>& lines, const Options& options,
                                      git::HashAlgorithm hash);

} // namespace maka::helper
