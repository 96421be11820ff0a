// Git's cache of commits' parents and dates, as one file or a chain. It makes a walk ten times faster, and
// libgit2 offers no way to read it. A file that does not make sense is ignored, as git ignores it.
#pragma once

#include "git/formats/id_table.h"
#include "git/formats/object.h"
#include "platform/base/file.h"

#include <optional>
#include <string>
#include <vector>

namespace maka::git {

class CommitGraph {
public:
    CommitGraph(const std::string& object_dir, HashAlgorithm hash);

    [[nodiscard]] std::size_t size_in_bytes() const;
    // Reads every file whole, and drops the first that fails its checksum and those after it.
    void drop_damaged_layers();

    // A commit that is found here may have been pruned from the repository since.
    [[nodiscard]] std::optional<Commit> find(const ObjectId& id) const;

private:
    struct Layer {
        platform::MappedFile file;
        IdTable ids = {};
        std::string_view commits = {};
        std::string_view further_parents = {};
    };

    bool add_layer(const std::string& path);
    // A position counts through all layers, the oldest first.
    bool add_parent(Commit& commit, std::uint32_t position) const;

    HashAlgorithm hash_;
    std::vector<Layer> layers_;
};

} // namespace maka::git
