#include "git/repo/config_files.h"

#include "git/repo/config_includes.h"
#include "git/repo/config_syntax.h"
#include "git/repo/known_variables.h"
#include "git/repo/programs.h"
#include "platform/base/error.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#include <algorithm>

namespace maka::git {
namespace {

using platform::environment_variable;
using platform::join;
using Entries = std::vector<ConfigEntry>;

// The system file's place is fixed when git is built. Git tells its children only where its programs are.
std::optional<std::string> system_file() {
    if (auto chosen = environment_variable("GIT_CONFIG_SYSTEM")) {
        return chosen;
    }
    auto programs = environment_variable("GIT_EXEC_PATH");
    if (!programs && platform::find_program("git") == "/usr/bin/git") {
        programs = "/usr/lib/git-core";
    }
    if (!programs) {
        return std::nullopt;
    }
    const std::string_view prefix = platform::parent_of(platform::parent_of(*programs));
    if (prefix == "/usr") {
        return "/etc/gitconfig";
    }
    const std::string path = join(prefix, "etc/gitconfig");
    return platform::check_access(path, platform::Access::read) ? std::nullopt : std::optional(path);
}

std::vector<std::string> global_files() {
    std::vector<std::string> paths;
    const auto home = environment_variable("HOME");
    if (const auto chosen = environment_variable("GIT_CONFIG_GLOBAL")) {
        paths.push_back(*chosen);
    } else {
        if (const auto base = environment_variable("XDG_CONFIG_HOME"); base && !base->empty()) {
            paths.push_back(join(*base, "git/config"));
        } else if (home) {
            paths.push_back(*home + "/.config/git/config");
        }
        if (home) {
            paths.push_back(*home + "/.gitconfig");
        }
    }
    return paths;
}

// Returns nothing for a value that git would reject.
std::optional<bool> skips_system_file() {
    return parse_boolean(environment_variable("GIT_CONFIG_NOSYSTEM").value_or("false"));
}

std::vector<ConfigFile> read_user_files() {
    std::vector<ConfigFile> files;
    if (const auto skips = skips_system_file(); skips != true) {
        const auto path = skips ? system_file() : std::nullopt;
        files.push_back(path ? ConfigFile::read(Scope::system, *path) : ConfigFile{false});
    }
    for (const std::string& path : global_files()) {
        files.push_back(ConfigFile::read(Scope::global, path));
    }
    return files;
}

// Git takes the format from the repository's config file alone, and only if that gives a version.
Config without_ignored_format(Entries entries) {
    constexpr std::string_view version = "core.repositoryformatversion";
    const auto is_in_own_file = [](const ConfigEntry& entry) {
        return entry.scope == Scope::local && !entry.is_included;
    };
    const bool has_version = std::ranges::any_of(
        entries, [&](const ConfigEntry& entry) { return entry.key == version && is_in_own_file(entry); });
    std::erase_if(entries, [&](const ConfigEntry& entry) {
        return (entry.key == version || entry.key.starts_with("extensions.")) &&
               !(has_version && is_in_own_file(entry));
    });
    return Config(std::move(entries));
}

std::optional<Entries> read_files(const Layout* repository, const std::vector<std::string>& git_dirs,
                                  const ConfigFile& command_line = {}) {
    static const std::vector<ConfigFile> user_files = read_user_files();
    ConfigFile local;
    ConfigFile worktree;
    if (repository != nullptr) {
        local = ConfigFile::read(Scope::local, join(repository->common_dir, "config"));
        if (without_ignored_format(local.entries).boolean("extensions.worktreeConfig") == true) {
            worktree = ConfigFile::read(Scope::worktree, join(repository->git_dir, "config.worktree"));
        }
    }
    std::vector<const ConfigFile*> files;
    files.reserve(user_files.size() + 3);
    for (const ConfigFile& file : user_files) {
        files.push_back(&file);
    }
    files.insert(files.end(), {&local, &worktree, &command_line});
    return follow_includes(files, git_dirs);
}

// The path by which the user's git knows its repository. It may lead through a symlink, and in a bare
// repository ends with `/.`, which a `gitdir:` pattern for all that is below that directory matches.
std::string git_dir_as_typed(const Layout& repository) {
    const std::string given = environment_variable("GIT_DIR").value_or("");
    const auto leads_there = [&](const std::string& path) {
        std::string real;
        return platform::is_absolute(path) && !platform::get_real_path(path, real) &&
               real == repository.git_dir;
    };
    if (given.empty() || given == repository.git_dir) {
        return repository.git_dir;
    }
    if (std::string typed = join(environment_variable("PWD").value_or("/"), given); leads_there(typed)) {
        return typed;
    }
    const std::string typed = join(platform::current_directory(), given);
    return leads_there(typed) ? typed : repository.git_dir;
}

// Returns nothing where git must be asked instead.
std::optional<Entries> read_command_line() {
    const auto count = parse_integer(environment_variable("GIT_CONFIG_COUNT").value_or("0"));
    const auto parameters =
        parse_config_parameters(environment_variable("GIT_CONFIG_PARAMETERS").value_or(""));
    if (!count || *count < 0 || !parameters) {
        return std::nullopt;
    }
    Entries entries;
    for (std::int64_t index = 0; index < *count; ++index) {
        const auto key = environment_variable(concat("GIT_CONFIG_KEY_", index).c_str());
        const auto value = environment_variable(concat("GIT_CONFIG_VALUE_", index).c_str());
        if (!key || !value || !is_valid_config_key(*key)) {
            return std::nullopt;
        }
        entries.push_back({Scope::command, canonical_key(*key), value});
    }
    entries.insert(entries.end(), parameters->begin(), parameters->end());
    return std::ranges::any_of(entries, names_included_file) ? std::nullopt
                                                             : std::optional(std::move(entries));
}

std::vector<std::string> top_level_files(const Layout* repository) {
    std::vector<std::string> paths = global_files();
    if (const auto path = skips_system_file() == false ? system_file() : std::nullopt) {
        paths.push_back(*path);
    }
    if (repository != nullptr) {
        paths.push_back(join(repository->common_dir, "config"));
        paths.push_back(join(repository->git_dir, "config.worktree"));
    }
    return paths;
}

// `origin` is as `git config --show-origin` gives it.
std::optional<std::string> included_file(const ConfigEntry& entry, std::string_view origin) {
    const auto path = names_included_file(entry) && entry.value ? expand_path(*entry.value) : std::nullopt;
    return path && take_prefix(origin, "file:") ? join(platform::parent_of(origin), *path) : path;
}

// Git takes a read error for the end of the file, which would lift the grants and roots after it. A file that
// cannot even be opened is git's to judge.
void expect_no_read_error(const std::string& path) {
    std::error_code error;
    const auto file = platform::File::try_open(path, platform::File::Mode::read, error);
    if (file && file->status().kind == platform::FileKind::file) {
        static_cast<void>(file->read_rest());
    }
}

// `git config` passes over the file of a repository whose format it does not know, and still succeeds.
bool git_passes_over(const Layout& repository, const platform::Environment& environment) {
    return platform::exists(join(repository.common_dir, "config")) &&
           !capture({{"git", "rev-parse", "--git-dir"}, environment}).exit.succeeded();
}

[[noreturn]] void fail_to_read_config(const Layout* repository) {
    throw Error(Fault::bad_config,
                concat("git cannot read the configuration",
                       repository == nullptr ? "" : concat(" of ", quote(repository->git_dir))));
}

Entries ask_git(platform::Environment environment, const Layout* repository, const std::string& git_dir,
                const std::string& directory) {
    environment.erase("GIT_CONFIG"); // It would make `git config` read that one file alone.
    if (repository != nullptr) {
        environment["GIT_DIR"] = git_dir;
    }
    const auto [exit, output] = capture(
        {{"git", "-C", directory, "config", "--list", "--show-scope", "--show-origin", "-z"}, environment});
    if (!exit.succeeded()) {
        fail_to_read_config(repository);
    }
    Entries entries;
    std::vector<std::string> files = top_level_files(repository);
    std::string_view own_origin;
    for (std::string_view rest = output; !rest.empty();) {
        const std::string_view scope_name = take_until(rest, '\0');
        const std::string_view origin = take_until(rest, '\0');
        std::string_view value = take_until(rest, '\0');
        const bool has_value = value.find('\n') != std::string_view::npos;
        const std::string_view key = take_until(value, '\n');
        Scope scope = Scope::system;
        for (const Scope other : {Scope::global, Scope::local, Scope::worktree, Scope::command}) {
            scope = name_of(other) == scope_name ? other : scope;
        }
        if (scope == Scope::local && own_origin.empty()) {
            own_origin = origin;
        }
        const bool is_included = scope == Scope::local && origin != own_origin;
        entries.push_back({scope, std::string(key),
                           has_value ? std::optional<std::string>(value) : std::nullopt, is_included});
        if (auto path = included_file(entries.back(), origin)) {
            files.push_back(std::move(*path));
        }
    }
    if (repository != nullptr && own_origin.empty() && git_passes_over(*repository, environment)) {
        fail_to_read_config(repository);
    }
    std::ranges::for_each(files, expect_no_read_error);
    return entries;
}

} // namespace

Config read_client_config(const std::optional<Layout>& repository) {
    const Layout* layout = repository ? &*repository : nullptr;
    const auto git_dirs = repository ? std::vector{repository->git_dir, git_dir_as_typed(*repository)}
                                     : std::vector<std::string>();
    auto command_line = first_unknown_variable() ? std::nullopt : read_command_line();
    auto entries =
        command_line ? read_files(layout, git_dirs, {true, std::move(*command_line)}) : std::nullopt;
    return without_ignored_format(
        entries ? std::move(*entries)
                : ask_git(platform::current_environment(), layout, repository ? git_dirs.back() : "", ""));
}

Config read_remote_config(const Layout& repository) {
    // Git's services run in the git directory, so that is where a relative path starts for them.
    static const bool is_anchored =
        std::ranges::all_of(top_level_files(nullptr), [](const std::string& path) {
            return path.empty() || platform::is_absolute(path);
        });
    const std::string as_services_spell_it = repository.git_dir + "/.";
    auto entries =
        is_anchored ? read_files(&repository, {repository.git_dir, as_services_spell_it}) : std::nullopt;
    return without_ignored_format(
        entries ? std::move(*entries)
                : ask_git(remote_environment({}), &repository, as_services_spell_it, repository.git_dir));
}

std::optional<std::string> expand_path(const std::string& path) {
    if (path == "~" || path.starts_with("~/")) {
        const auto home = environment_variable("HOME");
        return home ? std::optional(*home + path.substr(1)) : std::nullopt;
    }
    if (!path.starts_with('~') && !path.starts_with("%(prefix)/")) {
        return path;
    }
    // Git knows its own prefix, and a static program cannot consult every kind of user database.
    auto [exit, output] = capture({{"git", "config", "--file", "/dev/null", "--type=path", "--default", path,
                                    "-z", "--get", "any.path"},
                                   remote_environment({})});
    return exit.succeeded() ? std::optional(output.substr(0, output.find('\0'))) : std::nullopt;
}

} // namespace maka::git
