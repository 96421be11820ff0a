#include "git/refs/ref_name.h"

#include "platform/base/system.h"
#include "platform/base/text.h"

#include <array>

namespace maka::git {
namespace {

constexpr std::array<bool, 256> needs_a_look = [] {
    std::array<bool, 256> table{};
    for (unsigned byte = 0; byte <= ' '; ++byte) {
        table[byte] = true;
    }
    for (const char character : std::string_view("~^:?*[\\\x7f./{")) {
        table[static_cast<unsigned char>(character)] = true;
    }
    return table;
}();

} // namespace

bool is_valid_ref_name(std::string_view name) {
    for (std::size_t index = 0; index < name.size(); ++index) {
        const char character = name[index];
        if (!needs_a_look[static_cast<unsigned char>(character)]) {
            continue;
        }
        const char previous = index == 0 ? '/' : name[index - 1];
        const bool allowed =
            (character == '.' && previous != '.' && previous != '/') ||
            (character == '/' && previous != '/' && !name.substr(0, index).ends_with(".lock")) ||
            (character == '{' && previous != '@');
        if (!allowed) {
            return false;
        }
    }
    return !name.empty() && name != "@" && !name.ends_with('/') && !name.ends_with('.') &&
           !name.ends_with(".lock");
}

std::vector<std::string> full_names_for(std::string_view name) {
    return {
        std::string(name),           concat("refs/", name),         concat("refs/tags/", name),
        concat("refs/heads/", name), concat("refs/remotes/", name), concat("refs/remotes/", name, "/HEAD")};
}

std::string namespace_prefix() {
    const std::string path = platform::environment_variable("GIT_NAMESPACE").value_or("");
    std::string prefix;
    for (const std::string_view part : split(path, '/')) {
        prefix += part.empty() ? "" : concat("refs/namespaces/", part, "/");
    }
    return prefix;
}

} // namespace maka::git
