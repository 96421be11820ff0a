#include "store/model/names.h"

#include "platform/base/error.h"
#include "platform/base/filesystem.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#include <algorithm>

namespace maka::store {
namespace {

constexpr std::size_t longest_name = 200;
constexpr std::size_t deepest_name = 16;

bool is_part(std::string_view part) {
    const auto is_plain = [](char letter) {
        return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
               (letter >= '0' && letter <= '9') || letter == '_' || letter == '-' || letter == '.' ||
               letter == '+';
    };
    return !part.empty() && part.size() <= longest_name && !part.starts_with('.') && !part.starts_with('-') &&
           (!part.starts_with('+') || concat(part, "/") == removed_prefix) && !part.ends_with('.') &&
           !to_lower(part).ends_with(".git") && std::ranges::all_of(part, is_plain);
}

} // namespace

bool is_repository_name(std::string_view name) {
    const auto parts = name.size() <= longest_name ? split(name, '/') : std::vector<std::string_view>();
    return !parts.empty() && parts.size() <= deepest_name && std::ranges::all_of(parts, is_part);
}

std::string repository_name(std::string_view typed) {
    std::string_view name = platform::without_trailing_slashes(typed);
    if (constexpr std::string_view suffix = ".git"; name.ends_with(suffix)) {
        name.remove_suffix(suffix.size());
    }
    if (!is_repository_name(name) || name.starts_with('+')) {
        throw Error(
            Fault::bad_name, concat(quote(typed), " cannot name a repository in a store"),
            concat("use up to ", longest_name, " ASCII letters, digits and '._+-' in up to ", deepest_name,
                   " parts, as in team/app; no part starts with '.', '-' or '+', or ends in '.' or '.git'"));
    }
    return std::string(name);
}

void expect_node_name(std::string_view name) {
    if (!is_part(name) || name.starts_with('+')) {
        throw Error(Fault::bad_name, concat(quote(name), " cannot name a node"),
                    "use ASCII letters, digits and '._+-', starting with a letter or digit");
    }
}

std::vector<std::string> names_below(const std::string& directory, std::string_view suffix) {
    std::vector<std::string> names;
    for (std::vector<std::string> prefixes{""}; !prefixes.empty();) {
        const std::string prefix = std::move(prefixes.back());
        prefixes.pop_back();
        for (const auto& [entry, kind] : platform::list_directory(platform::join(directory, prefix))) {
            const bool is_named = entry.ends_with(suffix);
            const std::string name = prefix + entry.substr(0, entry.size() - (is_named ? suffix.size() : 0));
            // A mount point has this directory, which only root may list.
            if (kind == platform::FileKind::directory && is_repository_name(name) &&
                (is_named || name != "lost+found")) {
                (is_named ? names : prefixes).push_back(is_named ? name : name + "/");
            }
        }
    }
    return names;
}

std::string record_key(std::string_view name) {
    return concat(record_prefix, name);
}

std::string verify_command(const std::string& name) {
    return concat("git maka verify <store> ", shell_word(name), " --objects");
}

} // namespace maka::store
