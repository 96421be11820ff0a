// The programs that serve a repository to a git client.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace maka::git {

enum class Service { upload_pack, upload_archive, receive_pack };

// Such as "upload-pack".
std::string_view name_of(Service service);
std::optional<Service> service_named(std::string_view name);

// The shell command that the user has chosen in place of a service, if any, as with `--upload-pack`.
using CustomService = std::optional<std::string>;

} // namespace maka::git
