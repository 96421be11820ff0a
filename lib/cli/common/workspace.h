// Where the user runs a command: the repository around the current directory, if any, and git's config there.
#pragma once

#include "admission/address.h"
#include "admission/reason.h"
#include "git/repo/repository.h"
#include "transfer/route/route.h"

#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace maka::cli {

class Workspace {
public:
    Workspace();

    [[nodiscard]] const git::Config& config() const { return config_; }
    // Null outside a repository.
    [[nodiscard]] const git::Repository* repository() const { return repository_ ? &*repository_ : nullptr; }
    // Throws `bad_request` outside a repository.
    [[nodiscard]] const git::Repository& require_repository() const;
    // Where git runs the helper: the top of the work tree, else the current directory.
    [[nodiscard]] const std::string& top() const { return top_; }

    // Where a remote's URL leads, whether or not it is written as a Maka URL. A relative path starts at
    // `top`. Throws `bad_url` for one that leads to another machine.
    [[nodiscard]] admission::Address address_of_remote(const std::string& url) const;
    // Where git would go for a remote's name, or for a URL or path on the command line, which starts at the
    // current directory. Only a push may have more than one address.
    [[nodiscard]] std::vector<admission::Address> addresses_of(const std::string& target,
                                                               transfer::Direction direction) const;
    // The repository that `target` names, even a damaged one, provided that the roots allow it.
    [[nodiscard]] std::variant<git::Layout, admission::Refusal>
    find_repository(const std::string& target) const;

private:
    git::Config config_;
    std::optional<git::Repository> repository_;
    std::string top_;
};

// Returns the output of `git <arguments>`. If git fails, which is how it answers some questions, this returns
// nothing and shows no message. Throws if git was killed or ran short of a resource.
std::optional<std::string> ask_git(const std::vector<std::string>& arguments);

} // namespace maka::cli
