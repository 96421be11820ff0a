// Compares objects that are about to enter a repository with any copies that it has already, as
// `git index-pack` does. So no object is ever hidden or replaced by other content with the same id.
#pragma once

#include "git/packs/pack.h"

#include <string>
#include <vector>

namespace maka::git {

struct LooseFile {
    ObjectId id;
    std::string path;
};

// Every one of these objects must have been checked against its id.
struct ArrivingObjects {
    HashAlgorithm hash;
    std::vector<LooseFile> loose = {};
    std::vector<std::unique_ptr<Pack>> packs = {};
};

// Throws `damaged_object` if git would read other content than what arrives. A copy that git cannot read at
// all is no obstacle, and nor is a damaged loose file: the new copy replaces it, or is preferred to it.
// `open_packs` are any of the existing packs, to save opening them again.
void expect_no_collision(const ArrivingObjects& arriving, const std::vector<std::string>& object_dirs,
                         const std::vector<std::shared_ptr<const Pack>>& open_packs);

} // namespace maka::git
