// The side on which the user's git runs: its config, and its repository if it has one.
#pragma once

#include "git/repo/repository.h"

#include <optional>
#include <string>

namespace maka::helper {

// Whether git has said that it is cloning, which it does only after the list.
enum class Cloning { unknown, declared };

class Client {
public:
    Client();

    [[nodiscard]] const git::Config& config() const { return local_ ? local_->config : config_; }
    // Null outside a repository.
    [[nodiscard]] const git::Repository* local() const { return local_ ? &*local_ : nullptr; }
    // Throws `bad_request` outside a repository.
    [[nodiscard]] const git::Repository& require_local() const;

    // Git says that it is cloning only after the list. Until then this guesses: it is true of every clone,
    // and of few fetches.
    [[nodiscard]] bool may_be_cloning() const { return may_be_cloning_; }
    // Reads the repository and config anew, since a clone settles its format only after the list.
    void read_again() { *this = Client(); }

    // Git stores a helper's URL as it was typed, so a relative one would be wrong from inside the new clone.
    // Unless git has said that it is cloning, this acts only on a repository that looks like a new clone.
    void make_url_absolute(const std::string& remote_name, const std::string& path, Cloning cloning) const;

private:
    git::Config config_;
    std::optional<git::Repository> local_;
    bool may_be_cloning_ = false;
};

} // namespace maka::helper
