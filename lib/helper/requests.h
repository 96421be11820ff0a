// The lines of a `fetch` or `push` batch, each without its first word. What does not parse throws
// `bad_request`.
#pragma once

#include "helper/options.h"
#include "transfer/push_plan.h"

#include <string>
#include <vector>

namespace maka::helper {

std::vector<git::ObjectId> parse_fetches(const std::vector<std::string>& lines, git::HashAlgorithm hash);

std::vector<transfer::PushRequest> parse_pushes(const std::vector<std::string>& lines, const Options& options,
                                                git::HashAlgorithm hash);

} // namespace maka::helper
