// Finds the repository that a path stands for, as git does, and sees whether it has a repository's parts.
#pragma once

#include "admission/reason.h"
#include "git/base/layout.h"
#include "platform/base/filesystem.h"

#include <optional>
#include <string>

namespace maka::admission {

struct Probe {
    // The real path of what was found: a directory, a gitfile, or something that is neither.
    std::string path;
    platform::FileStatus status;
    bool is_gitfile = false;
    git::Layout layout = {};
    // The content of HEAD.
    std::string head = {};
    // What keeps it from being a repository.
    std::optional<Refusal> defect = std::nullopt;
    // If `path` is a store's directory instead: the rest of the URL, as it was typed.
    std::optional<std::string> name_in_store = std::nullopt;
    // False only for a store's directory that is yet to be made.
    bool exists = true;
};

// Tries `<path>/.git`, `<path>`, `<path>.git/.git` and `<path>.git`. Returns the first that is a repository,
// else the one that comes closest, else nothing and an error.
std::optional<Probe> find_repository(const std::string& path, std::error_code& error);

Refusal unreadable(Layer layer, std::string_view path, std::error_code error);
Refusal invalid_head(const git::Layout& layout);
// Checks `objects` and `refs`.
std::optional<Refusal> check_directories(const git::Layout& layout);

} // namespace maka::admission
