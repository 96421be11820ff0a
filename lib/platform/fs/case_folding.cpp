#include "platform/fs/case_folding.h"

#include "platform/base/filesystem.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#include <algorithm>

namespace maka::platform {
namespace {

// The names that differ from `name` at most in case.
std::vector<std::string> spellings_in(const std::string& directory, std::string_view name) {
    const std::string folded = to_lower(name);
    std::vector<std::string> spellings;
    for (DirectoryEntry& entry : list_directory(directory)) {
        if (to_lower(entry.name) == folded) {
            spellings.push_back(std::move(entry.name));
        }
    }
    return spellings;
}

} // namespace

bool folds_case(const std::string& directory, std::string_view entry) {
    std::string upper(entry);
    for (char& letter : upper) {
        letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
    }
    // Not by identity: FUSE may give each spelling of a file an inode number of its own.
    return exists(join(directory, upper)) && spellings_in(directory, entry).size() == 1;
}

std::optional<std::string> other_spelling(const std::string& directory, std::string_view relative) {
    std::string parents;
    for (const std::string_view part : split(relative, '/')) {
        const std::vector<std::string> spellings = spellings_in(concat(directory, "/", parents), part);
        if (std::ranges::count(spellings, part) == 0) {
            return spellings.empty() ? std::nullopt : std::optional(parents + spellings.front());
        }
        parents += concat(part, "/");
    }
    return std::nullopt;
}

} // namespace maka::platform
