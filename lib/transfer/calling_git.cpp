#include "transfer/calling_git.h"

#include <algorithm>

namespace maka::transfer {

const std::optional<platform::ProcessInfo>& calling_git() {
    static const std::optional<platform::ProcessInfo> git = [] {
        // Git starts a helper through `git remote-maka`, which stays between the two.
        const auto parent = platform::process_info(platform::parent_process());
        return parent && std::ranges::count(platform::process_arguments(parent->id), "remote-maka") > 0
                   ? platform::process_info(parent->parent)
                   : parent;
    }();
    return git;
}

std::optional<std::span<const std::string>> arguments_of_git(std::string_view command) {
    static const std::vector<std::string> arguments = [] {
        const auto& git = calling_git();
        return git ? platform::process_arguments(git->id) : std::vector<std::string>();
    }();
    const auto found = std::ranges::find(arguments, command);
    if (found == arguments.end()) {
        return std::nullopt;
    }
    return std::span(arguments).subspan(static_cast<std::size_t>(found - arguments.begin()) + 1);
}

bool git_has_option(std::string_view command, std::string_view option, char letter) {
    const auto arguments = arguments_of_git(command);
    return arguments && std::ranges::any_of(*arguments, [&](std::string_view word) {
               if (word.starts_with("--")) {
                   return word != "--" && option.starts_with(word.substr(0, word.find('=')));
               }
               return word.starts_with('-') && word.find(letter) != std::string_view::npos;
           });
}

} // namespace maka::transfer
