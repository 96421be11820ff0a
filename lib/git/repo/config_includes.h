// Config files together with those that they include. Whatever is not plain to see is left to git.
#pragma once

#include "git/base/config.h"

#include <optional>
#include <string>
#include <vector>

namespace maka::git {

struct ConfigFile {
    // Reads the file, and all that it may include under any condition. An absent file is an empty one.
    static ConfigFile read(Scope scope, const std::string& path, int depth = 0);

    // False if only git can read the file.
    bool is_understood = true;
    std::vector<ConfigEntry> entries = {};
    // One for each entry that names a file to include.
    std::vector<ConfigFile> included = {};
    // The `includeIf` condition of an included file, with `~/` and `./` expanded. It is empty for a plain
    // include, and has no value if only git can judge it.
    std::optional<std::string> condition = "";
};

bool names_included_file(const ConfigEntry& entry);

// The entries in the order in which git reads them; nothing where git must be asked. `git_dirs` are the
// spellings of the repository's path, if there is a repository.
std::optional<std::vector<ConfigEntry>> follow_includes(const std::vector<const ConfigFile*>& files,
                                                        const std::vector<std::string>& git_dirs);

} // namespace maka::git
