// A throw-away bare repository, laid out without running git and removed with this object.
#pragma once

#include "git/repo/repository.h"
#include "platform/fs/temporary_directory.h"

#include <optional>

namespace maka::git {

// The config file of a bare repository, which ends in `more`.
std::string bare_config_for(HashAlgorithm hash, std::string_view more);
std::string head_file_for(const std::string& head);

class ScratchRepository {
public:
    struct Content {
        HashAlgorithm hash;
        std::string head = "refs/heads/main";
        std::string_view packed_refs = {};
        std::string_view more_config = {};
        // The repository whose objects it borrows, if any.
        const Repository* lender = nullptr;
    };

    // It lies in `parent`, or else in the system's temporary directory.
    explicit ScratchRepository(const Content& content,
                               const std::optional<std::string>& parent = std::nullopt);

    [[nodiscard]] Layout layout() const;

private:
    platform::TemporaryDirectory directory_;
};

} // namespace maka::git
