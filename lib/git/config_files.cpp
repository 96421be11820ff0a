#include "git/config_files.h"

#include "git/config_includes.h"
#include "git/programs.h"
#include "platform/error.h"
#include "platform/file.h"
#include "platform/path.h"
#include "platform/text.h"

#include <algorithm>

namespace maka::git {
namespace {

using platform::environment_variable;
using platform::join;
using Entries = std::vector<ConfigEntry>;

// The place is fixed when git is built. Git tells its children only where its programs are.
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
            paths.push_back(join(*home, ".config/git/config"));
        }
        if (home) {
            paths.push_back(join(*home, ".gitconfig"));
        }
    }
    return paths;
}

bool has_system_scope() {
    return parse_boolean(environment_variable("GIT_CONFIG_NOSYSTEM").value_or("false")) != true;
}

std::vector<ConfigFile> read_user_files() {
    std::vector<ConfigFile> files;
    if (has_system_scope()) {
        const auto path = system_file();
        files.push_back(path ? ConfigFile::read(Scope::system, *path) : ConfigFile{false});
    }
    for (const std::string& path : global_files()) {
        files.push_back(ConfigFile::read(Scope::global, path));
    }
    return files;
}

std::optional<Entries> read_files(const Layout* repository, const std::vector<std::string>& git_dirs,
                                  const ConfigFile& command_line = {}) {
    static const std::vector<ConfigFile> user_files = read_user_files();
    ConfigFile local;
    ConfigFile worktree;
    if (repository != nullptr) {
        local = ConfigFile::read(Scope::local, join(repository->common_dir, "config"));
        if (std::ranges::any_of(local.entries, [](const ConfigEntry& entry) {
                return entry.key == "extensions.worktreeconfig" && parse_boolean(entry.value) == true;
            })) {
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

// The path by which the user's git knows its repository, which may lead through a symlink.
std::string git_dir_as_typed(const Layout& repository) {
    const std::string given = environment_variable("GIT_DIR").value_or("");
    const std::string typed = join(environment_variable("PWD").value_or("/"), given);
    std::string real;
    const bool is_other_name = !given.empty() && typed != repository.git_dir &&
                               platform::is_absolute(typed) && !platform::get_real_path(typed, real) &&
                               real == repository.git_dir;
    return is_other_name ? typed : repository.git_dir;
}

// One word as git quotes it for a shell: 'text', with '\'' for a quote and '\!' for a bang.
std::optional<std::string> take_quoted_word(std::string_view& text) {
    std::string word;
    while (take_prefix(text, "'") && text.find('\'') != std::string_view::npos) {
        word += take_until(text, '\'');
        if (!text.starts_with("\\''") && !text.starts_with("\\!'")) {
            return word;
        }
        word += text[1];
        text.remove_prefix(2);
    }
    return std::nullopt;
}

// False where git must be asked instead.
bool append_command_line(Entries& entries) {
    const auto count = parse_integer(environment_variable("GIT_CONFIG_COUNT").value_or("0"));
    for (std::int64_t index = 0; index < count.value_or(0); ++index) {
        const auto key = environment_variable(concat("GIT_CONFIG_KEY_", index).c_str());
        const auto value = environment_variable(concat("GIT_CONFIG_VALUE_", index).c_str());
        if (!key || !value) {
            return false;
        }
        entries.push_back({Scope::command, canonical_key(*key), value});
    }
    const std::string parameters = environment_variable("GIT_CONFIG_PARAMETERS").value_or("");
    for (std::string_view rest = trim(parameters); !rest.empty(); rest = trim(rest)) {
        const auto key = take_quoted_word(rest);
        if (!key || !take_prefix(rest, "=")) {
            return false;
        }
        const bool has_value = rest.starts_with('\'');
        const auto value = has_value ? take_quoted_word(rest) : std::nullopt;
        if (has_value && !value) {
            return false;
        }
        entries.push_back({Scope::command, canonical_key(*key), value});
    }
    return count && std::ranges::none_of(entries, names_included_file);
}

std::vector<std::string> top_level_files(const Layout* repository) {
    std::vector<std::string> paths = global_files();
    if (const auto path = has_system_scope() ? system_file() : std::nullopt) {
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

Config ask_git(platform::Environment environment, const Layout* repository, const std::string& git_dir) {
    environment.erase("GIT_CONFIG"); // It would make `git config` read that one file alone.
    if (repository != nullptr) {
        environment["GIT_DIR"] = git_dir;
    }
    const auto [exit, output] =
        capture({{"git", "config", "--list", "--show-scope", "--show-origin", "-z"}, environment});
    if (!exit.succeeded()) {
        throw Error(Fault::bad_config,
                    concat("git cannot read the configuration",
                           repository == nullptr ? "" : concat(" of ", quote(repository->git_dir))));
    }
    Entries entries;
    std::vector<std::string> files = top_level_files(repository);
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
        entries.push_back(
            {scope, std::string(key), has_value ? std::optional<std::string>(value) : std::nullopt});
        if (auto path = included_file(entries.back(), origin)) {
            files.push_back(std::move(*path));
        }
    }
    std::ranges::for_each(files, expect_no_read_error);
    return Config(std::move(entries));
}

} // namespace

Config read_client_config(const std::optional<Layout>& repository) {
    const Layout* layout = repository ? &*repository : nullptr;
    const auto git_dirs = repository ? std::vector{repository->git_dir, git_dir_as_typed(*repository)}
                                     : std::vector<std::string>();
    ConfigFile command_line;
    auto entries =
        append_command_line(command_line.entries) ? read_files(layout, git_dirs, command_line) : std::nullopt;
    return entries ? Config(std::move(*entries))
                   : ask_git(platform::current_environment(), layout, repository ? git_dirs.back() : "");
}

Config read_remote_config(const Layout& repository) {
    if (auto entries = read_files(&repository, {repository.git_dir})) {
        return Config(std::move(*entries));
    }
    return ask_git(remote_environment({}), &repository, repository.git_dir);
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
                                    "-z", "--get", "maka.path"},
                                   remote_environment({})});
    return exit.succeeded() ? std::optional(output.substr(0, output.find('\0'))) : std::nullopt;
}

} // namespace maka::git
