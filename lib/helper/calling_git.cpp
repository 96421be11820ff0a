#include "helper/calling_git.h"

#include "platform/base/path.h"
#include "platform/base/text.h"

#include <algorithm>
#include <array>

namespace maka::helper {
namespace {

std::vector<std::string> from_subcommand_on(std::vector<std::string> words) {
    constexpr std::array<std::string_view, 9> options_with_value = {
        "-C",         "-c",          "--attr-source",  "--config-env",
        "--git-dir",  "--namespace", "--shallow-file", "--super-prefix",
        "--work-tree"};
    if (words.empty()) {
        return words;
    }
    if (std::string_view program = platform::file_name_of(words.front()); take_prefix(program, "git-")) {
        words.front() = std::string(program);
        return words;
    }
    std::size_t start = 1;
    while (start < words.size() && words[start].starts_with('-')) {
        start += std::ranges::count(options_with_value, words[start]) > 0 ? 2U : 1U;
    }
    words.erase(words.begin(), words.begin() + static_cast<std::ptrdiff_t>(std::min(start, words.size())));
    return words;
}

} // namespace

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
    static const std::vector<std::string> words =
        calling_git() ? from_subcommand_on(platform::process_arguments(calling_git().value().id))
                      : std::vector<std::string>();
    if (words.empty() || words.front() != command) {
        return std::nullopt;
    }
    return std::span(words).subspan(1);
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

} // namespace maka::helper
