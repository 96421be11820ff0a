#include "helper/refspecs.h"

#include "git/refs/ref_name.h"
#include "helper/calling_git.h"
#include "platform/base/text.h"

#include <algorithm>

namespace maka::helper {
namespace {

using transfer::Direction;

bool may_abbreviate(std::string_view name, std::string_view ref) {
    return ref.ends_with(name) && std::ranges::count(git::full_names_for(name), ref) > 0;
}

} // namespace

Refspecs::Refspecs(const git::Config& config, std::string_view remote_name, Direction direction) {
    const std::string_view command = direction == Direction::fetch ? "fetch" : "push";
    const bool names_deletions = direction == Direction::push && git_has_option(command, "--delete", 'd');
    for (std::string_view word : arguments_of_git(command).value_or(std::span<const std::string>())) {
        if (word.starts_with("--refm")) {
            take_until(word, '=');
        }
        add(names_deletions ? concat(":", word) : std::string(word));
    }
    for (const git::ConfigEntry& entry : config.all(concat("remote.", remote_name, ".", command))) {
        add(entry.value.value_or(""));
    }
    // What options such as `--prune-tags`, `--all` and `--mirror` stand for.
    add(direction == Direction::fetch ? "refs/tags/*:refs/tags/*" : "refs/*:refs/*");
}

void Refspecs::add(std::string_view text) {
    take_prefix(text, "+");
    if (const std::size_t colon = text.rfind(':'); colon != std::string_view::npos) {
        refspecs_.push_back({std::string(text.substr(0, colon)), std::string(text.substr(colon + 1))});
    }
}

std::vector<std::string> Refspecs::sources_of(std::string_view destination) const {
    std::vector<std::string> sources;
    for (const auto& [from, to] : refspecs_) {
        const std::size_t star = to.find('*');
        if (star == std::string::npos) {
            if (!from.empty() && may_abbreviate(to, destination)) {
                const std::vector<std::string> names = git::full_names_for(from);
                sources.insert(sources.end(), names.begin(), names.end());
            }
        } else if (const std::size_t place = from.find('*');
                   place != std::string::npos && glob_matches(to, destination)) {
            const std::string_view matched = destination.substr(star, destination.size() + 1 - to.size());
            sources.push_back(concat(from.substr(0, place), matched, from.substr(place + 1)));
        }
    }
    return sources;
}

bool Refspecs::deletes(std::string_view ref) const {
    return std::ranges::any_of(refspecs_, [&](const Refspec& refspec) {
        return refspec.source.empty() && may_abbreviate(refspec.destination, ref);
    });
}

} // namespace maka::helper
