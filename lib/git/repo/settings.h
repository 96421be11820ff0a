// The table of Maka's own config keys and environment variables. Code reads one only through its row here,
// and a test checks that docs/configuration.md lists the same names and defaults.
#pragma once

#include "git/base/config.h"
#include "platform/base/log.h"
#include "platform/base/system.h"

#include <array>
#include <chrono>

namespace maka::setting {

enum class Kind { flag, milliseconds, grants, directory, directory_list, globs, choice, text };

enum class SetBy {
    user,
    repository_owner, // It counts only in the config of the repository that it is about.
    maka,
};

struct Key {
    // A part in angle brackets stands for any subsection.
    const char* name;
    Kind kind;
    // For a key that has no default value: what holds while it is not set.
    const char* when_unset = nullptr;
    SetBy set_by = SetBy::user;

    // The name, with `subsection` in place of the part in angle brackets.
    [[nodiscard]] std::string name_for(std::string_view subsection) const;
};

struct Flag : Key {
    constexpr Flag(const char* its_name, bool its_default, SetBy setter = SetBy::user)
        : Key{its_name, Kind::flag, nullptr, setter}, by_default(its_default) {}

    // Throws `bad_config` unless the value is true or false.
    [[nodiscard]] bool read(const git::Config& config) const;

    bool by_default;
};

struct Timeout : Key {
    // Both numbers are in milliseconds.
    constexpr Timeout(const char* its_name, int its_default, int its_least = 0)
        : Key{its_name, Kind::milliseconds}, by_default(its_default), least(its_least) {}

    // Throws `bad_config` unless the value is from `least` to a day.
    [[nodiscard]] platform::Duration read(const git::Config& config) const;

    std::chrono::milliseconds by_default;
    std::chrono::milliseconds least;
};

struct Variable {
    const char* name;
    Kind kind;
    const char* when_unset;

    [[nodiscard]] std::optional<std::string> read() const { return platform::environment_variable(name); }
};

inline constexpr Key alias_path{"maka.<alias>.path", Kind::directory, "none"};
inline constexpr Key allow{"maka.allow", Kind::grants, "everything"};
inline constexpr Key remote_allow{"remote.<name>.makaAllow", Kind::grants, "everything"};
inline constexpr Key accept{"maka.accept", Kind::grants, "everything", SetBy::repository_owner};
inline constexpr Key root{"maka.root", Kind::directory, "any path"};
inline constexpr Key pass_env{"maka.passEnv", Kind::globs, "none"};
inline constexpr Flag hard_links{"maka.hardLinks", false};
inline constexpr Timeout lock_timeout{"maka.lockTimeout", 0};
inline constexpr Timeout turn_timeout{"maka.turnTimeout", 60'000};
inline constexpr Timeout lease_lifetime{"maka.leaseLifetime", 5'000, 100};
inline constexpr Timeout lease_timeout{"maka.leaseTimeout", 30'000};
inline constexpr Timeout node_timeout{"maka.nodeTimeout", 30'000, 100};
inline constexpr Timeout node_grace{"maka.nodeGrace", 1'000, 100};
inline constexpr Flag replica{"maka.replica", false, SetBy::maka};
inline constexpr Key setup_changed{"maka.setupChanged", Kind::text, "none", SetBy::maka};

inline constexpr Variable allow_variable{"MAKA_ALLOW", Kind::grants, "everything"};
inline constexpr Variable roots_variable{"MAKA_ROOTS", Kind::directory_list, "any path"};
// The log lies below this folder, so it spells the name, and reads the variable itself.
inline constexpr Variable log_variable{log::style_variable, Kind::choice, "failures and warnings"};
inline constexpr Variable route_variable{"MAKA_ROUTE", Kind::choice, "chosen for each transfer"};

inline constexpr auto all_keys = std::to_array<const Key*>(
    {&alias_path, &allow, &remote_allow, &accept, &root, &pass_env, &hard_links, &lock_timeout, &turn_timeout,
     &lease_lifetime, &lease_timeout, &node_timeout, &node_grace, &replica, &setup_changed});

// The row for a key of git's config, or null if the key is not Maka's.
const Key* find_key(std::string_view key);

} // namespace maka::setting
