// Git's rules for turning the name of a remote into URLs, and for telling local URLs from others.
#pragma once

#include "git/base/config.h"
#include "transfer/route/route.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace maka::cli {

bool is_maka_url(std::string_view url);
// The Maka URL that leads where a path or `file://` URL does; nothing if `url` leads to another machine.
std::optional<std::string> as_maka_url(std::string_view url);
// Throws `bad_url`, leaving out anything that could be a password.
[[noreturn]] void refuse_network_url(std::string_view url);

// Applies `url.<base>.insteadOf`, or for a push `url.<base>.pushInsteadOf` if one matches.
std::string rewrite_url(const git::Config& config, const std::string& url, transfer::Direction direction);

std::vector<std::string> remote_names(const git::Config& config);
// The rewritten URLs that git would use: one for a fetch, perhaps several for a push. Empty if there is no
// such remote.
std::vector<std::string> urls_of_remote(const git::Config& config, std::string_view name,
                                        transfer::Direction direction);

} // namespace maka::cli
