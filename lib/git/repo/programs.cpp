#include "git/repo/programs.h"

#include "git/repo/diagnostics.h"
#include "git/repo/repository.h"
#include "platform/base/error.h"
#include "platform/base/text.h"

#include <algorithm>
#include <array>

namespace maka::git {
namespace {

constexpr std::string_view allowed_variables =
    "PATH HOME LANG LANGUAGE LC_* TZ TMPDIR USER LOGNAME EMAIL GIT_AUTHOR_* GIT_COMMITTER_* GIT_TRACE* "
    "GIT_NAMESPACE GIT_EXEC_PATH GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM XDG_CONFIG_HOME";

// What `git rev-parse --local-env-vars` prints in any version, and the ssh agent. `maka.passEnv` cannot pass
// these on.
constexpr std::string_view barred_variables =
    "GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_CONFIG GIT_CONFIG_PARAMETERS GIT_CONFIG_COUNT GIT_CONFIG_KEY_* "
    "GIT_CONFIG_VALUE_* GIT_OBJECT_DIRECTORY GIT_DIR GIT_WORK_TREE GIT_IMPLICIT_WORK_TREE GIT_GRAFT_FILE "
    "GIT_INDEX_FILE GIT_NO_REPLACE_OBJECTS GIT_REPLACE_REF_BASE GIT_PREFIX GIT_INTERNAL_SUPER_PREFIX "
    "GIT_SHALLOW_FILE GIT_COMMON_DIR SSH_AUTH_SOCK";

// A shell command that starts a program without those variables of `environment` that are not in `kept`.
// Thousands of names do not fit in one argument, so they travel in further variables, added here. Listing the
// kept ones instead would put their values on a command line, where other users can read them.
std::string env_without_others(platform::Environment& environment, const platform::Environment& kept,
                               const ServiceOptions& options) {
    constexpr std::size_t longest_piece = 16U << 10U;
    std::vector<std::string> pieces(1);
    for (const auto& [name, value] : environment) {
        if (pieces.back().size() > longest_piece) {
            pieces.emplace_back();
        }
        pieces.back() +=
            kept.contains(name) || name == "GIT_PROTOCOL" ? "" : concat(" -u ", shell_quote(name));
    }
    std::string expansions;
    for (std::size_t index = 0; index < pieces.size(); ++index) {
        const std::string carrier = concat("MAKA_HIDDEN_", index);
        environment[carrier] = concat(pieces[index], " -u ", carrier);
        expansions += concat(" $", carrier);
    }
    // A shell that has a trap to run cannot replace itself with its last command.
    const std::string start =
        options.holds_file ? concat("trap : EXIT && ", platform::held_descriptor, "<&-") : "exec";
    return concat("eval \"set --", expansions, "\" && ", start, " env \"$@\"");
}

// These programs may answer "missing" or "no", with the usual exit status, for what they could not read.
bool is_query(const platform::Command& command) {
    constexpr std::array<std::string_view, 5> queries = {"git cat-file", "git for-each-ref", "git merge-base",
                                                         "git rev-list", "git symbolic-ref"};
    return std::ranges::count(queries, name_of(command)) > 0;
}

platform::Exit run_to_the_end(const platform::Command& command, const platform::OutputSink& sink) {
    if (is_query(command)) {
        return diagnose(command, sink, &log::standard_error()).exit;
    }
    const platform::Exit exit = platform::run(command, sink);
    if (exit.signal != 0) {
        expect_success(command, exit);
    }
    return exit;
}

} // namespace

platform::Environment remote_environment(const std::vector<std::string>& passed) {
    std::vector<std::string_view> allowed = split(allowed_variables, ' ');
    allowed.insert(allowed.end(), passed.begin(), passed.end());
    const std::vector<std::string_view> barred = split(barred_variables, ' ');

    platform::Environment environment = platform::current_environment();
    std::erase_if(environment, [&](const auto& variable) {
        const auto matches = [&](std::string_view glob) { return glob_matches(glob, variable.first); };
        return std::ranges::none_of(allowed, matches) || std::ranges::any_of(barred, matches);
    });
    return environment;
}

platform::Environment environment_for(const Repository& repository) {
    if (repository.side == Side::local) {
        return platform::current_environment();
    }
    platform::Environment environment = remote_environment(repository.passed_variables);
    // Admission has judged the owner, perhaps by a setting that the child does not inherit.
    const auto status = platform::status_of(repository.layout.git_dir);
    if (status && status->owner != platform::current_user()) {
        add_config(environment, "safe.directory", repository.layout.git_dir);
    }
    return environment;
}

void add_config(platform::Environment& environment, std::string_view key, std::string_view value) {
    std::string& parameters = environment["GIT_CONFIG_PARAMETERS"];
    parameters += concat(parameters.empty() ? "" : " ", shell_quote(key), "=", shell_quote(value));
}

platform::Command git_command(const Repository& repository, const std::vector<std::string>& arguments) {
    platform::Command command{{"git"}, environment_for(repository)};
    command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
    command.environment["GIT_DIR"] = repository.layout.git_dir;
    return command;
}

platform::Command batch_check(const Repository& repository, std::string_view format, std::string revisions) {
    platform::Command command = git_command(repository, {"cat-file", concat("--batch-check=", format)});
    command.input = std::move(revisions);
    return command;
}

platform::Command service_command(const Repository& repository, Service service,
                                  const CustomService& custom) {
    const std::string& path = repository.layout.git_dir;
    if (!custom) {
        return {{"git", std::string(name_of(service)), path}, environment_for(repository)};
    }
    return {{"/bin/sh", "-c", concat(*custom, " ", shell_quote(path))}, environment_for(repository)};
}

platform::Command client_command(const Repository& local, const std::vector<std::string>& arguments,
                                 const Repository& remote, Service service, const CustomService& custom,
                                 const ServiceOptions& options) {
    platform::Command command = git_command(local, arguments);
    // Admission has judged the URL. Git would judge it again, as a file:// one.
    add_config(command.environment, "protocol.file.allow", "always");
    if (const auto allowed = command.environment.find("GIT_ALLOW_PROTOCOL");
        allowed != command.environment.end()) {
        allowed->second += ":file";
    }

    // The client needs the user's environment, to sign or to fetch lazily; the service must not inherit it.
    platform::Environment kept = environment_for(remote);
    std::string shell = env_without_others(command.environment, kept, options);
    sync_everything(kept);
    for (const auto& [key, value] : options.settings) {
        add_config(kept, key, value);
    }
    shell += concat(" ", shell_quote("GIT_CONFIG_PARAMETERS=" + kept["GIT_CONFIG_PARAMETERS"]),
                    !custom ? concat(" git ", name_of(service))
                            : concat(" /bin/sh -c ", shell_quote(concat(*custom, " \"$@\"")), " sh"));
    command.arguments.push_back(concat("--", name_of(service), "=", shell));
    command.arguments.push_back(remote.layout.git_dir);
    return command;
}

bool git_is_older_than(int major, int minor) {
    static const std::string output = output_of({{"git", "version"}, platform::current_environment()});
    std::string_view version = trim(output);
    take_prefix(version, "git version ");
    const std::int64_t its_major = parse_integer(take_until(version, '.')).value_or(0);
    const std::int64_t its_minor = parse_integer(take_until(version, '.')).value_or(0);
    return its_major != major ? its_major < major : its_minor < minor;
}

std::optional<std::string> ask_for_branch_of_head(const Repository& repository, const std::string& git_dir) {
    constexpr int not_symbolic = 1;
    platform::Command command = git_command(repository, {"symbolic-ref", "--quiet", "HEAD"});
    command.environment["GIT_DIR"] = git_dir;
    const auto [exit, output] = capture(command);
    if (exit.code == not_symbolic) {
        return std::nullopt;
    }
    expect_success(command, exit);
    return std::string(trim(output));
}

void sync_everything(platform::Environment& environment) {
    add_config(environment, "core.fsync", "all");
    add_config(environment, "core.fsyncMethod", "fsync");
}

Captured capture(const platform::Command& command) {
    Captured captured;
    captured.exit = run_to_the_end(command, [&](std::string_view piece) { captured.output += piece; });
    return captured;
}

void expect_success(const platform::Command& command, const platform::Exit& exit) {
    if (exit.succeeded()) {
        return;
    }
    throw Error(Fault::git_failed,
                concat(quote(name_of(command)), exit.signal != 0 ? concat(" died of signal ", exit.signal)
                                                                 : concat(" exited with ", exit.code)));
}

std::string output_of(const platform::Command& command) {
    Captured captured = capture(command);
    expect_success(command, captured.exit);
    return std::move(captured.output);
}

void for_each_output_line(const platform::Command& command,
                          const std::function<void(std::string_view)>& visit) {
    std::string unfinished;
    const platform::Exit exit = run_to_the_end(command, [&](std::string_view piece) {
        unfinished += piece;
        take_whole_lines(unfinished, visit);
    });
    expect_success(command, exit);
}

} // namespace maka::git
