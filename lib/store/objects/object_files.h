// The files in which a replica keeps its objects, at one moment.
#pragma once

#include "git/repo/repository.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace maka::store {

struct ObjectFiles {
    std::vector<git::ObjectId> loose;
    std::uint64_t loose_bytes = 0;
    // Each pack's size and its path without the extension, the smallest first.
    std::vector<std::pair<std::uint64_t, std::string>> packs;
    // What killed writers have left, or live ones are writing.
    std::vector<std::string> temporary_files;

    explicit ObjectFiles(const git::Repository& replica);

    [[nodiscard]] std::uint64_t bytes() const;
    // An object that is stored twice comes twice.
    [[nodiscard]] std::vector<git::ObjectId> ids(git::HashAlgorithm hash) const;
    // Leaves out each pack that is twice as large as all that is smaller, so an object is packed again only a
    // logarithmic number of times.
    void leave_out_large_packs();

private:
    void add(const std::string& path, const std::optional<git::ObjectId>& id);
};

} // namespace maka::store
