// Refs that a filesystem which folds case or Unicode would keep in one file or directory. Writing one of
// them would change the other, or store it under the other's spelling.
#pragma once

#include "git/refs/ref_reader.h"

#include <map>
#include <string>
#include <vector>

namespace maka::git {

struct RefChange;

struct Twins {
    // By the name of each change that must not be made, the ref that it would be confused with.
    std::map<std::string, std::string> by_name;
    // The version of `packed-refs` that was looked at; null if the filesystem folds none of the names.
    std::shared_ptr<const PackedRefs> packed;
};

// Only by making files can `find_twins` learn how the filesystem treats names outside ASCII.
enum class Probing { allowed, forbidden };

// Among new names the first wins. Where the filesystem folds nothing and the names are ASCII, it costs one
// look at a file.
Twins find_twins(const Layout& layout, RefReader& reader, const std::vector<const RefChange*>& changes,
                 Probing probing = Probing::allowed);

} // namespace maka::git
