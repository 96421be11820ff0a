// What the user, and a repository's owner, allow. Each source narrows the others; none widens them.
#pragma once

#include "git/base/config.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace maka::admission {

// `write` is to create or fast-forward a ref; `index` is to update a checked-out work tree.
enum class Action { read, write, force, remove, index };

std::string_view name_of(Action action);
std::optional<Action> action_named(std::string_view name);

// Stands in for a ref's name, to ask whether a grant's glob covers every ref.
constexpr std::string_view every_ref = "refs/*";

// One comma list, such as "read,write:refs/heads/job-7/*".
class GrantList {
public:
    // `source` says where the text came from. Throws `bad_grant`.
    GrantList(std::string_view text, std::string source);

    // With an empty `ref`: whether it allows the action on some ref.
    [[nodiscard]] bool allows(Action action, std::string_view ref) const;
    [[nodiscard]] bool empty() const { return grants_.empty(); }
    [[nodiscard]] const std::string& source() const { return source_; }

private:
    struct Grant {
        Action action;
        std::string glob;
    };

    [[nodiscard]] Grant parse(std::string_view text) const;

    std::string source_;
    std::vector<Grant> grants_;
};

class Grants {
public:
    void add(GrantList list) { lists_.push_back(std::move(list)); }
    void add(const Grants& more) { lists_.insert(lists_.end(), more.lists_.begin(), more.lists_.end()); }
    // Each value of `key` is a source of its own.
    void add(const git::Config& config, std::string_view key, std::string_view whose = "the");

    // The first source that does not allow the action on the ref, or null.
    [[nodiscard]] const GrantList* denier(Action action, std::string_view ref) const;
    // The first source that allows nothing at all, if any.
    [[nodiscard]] const GrantList* empty_source() const;
    [[nodiscard]] bool allow_everything() const { return lists_.empty(); }

private:
    std::vector<GrantList> lists_;
};

} // namespace maka::admission
