// Running git's own programs, and deciding what environment they see.
#pragma once

#include "git/repo/service.h"
#include "platform/process/process.h"

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace maka::git {

struct Repository;

// The allow-listed part of this process's environment, widened by the globs in `passed`.
platform::Environment remote_environment(const std::vector<std::string>& passed);

// The environment for a program that works on `repository`, without `GIT_DIR`.
platform::Environment environment_for(const Repository& repository);

// Adds what `git -c key=value` would.
void add_config(platform::Environment& environment, std::string_view key, std::string_view value);

// `git <arguments>` inside `repository`.
platform::Command git_command(const Repository& repository, const std::vector<std::string>& arguments);

// Prints a line in `format`, such as "%(objectname)", for each line of `revisions`.
platform::Command batch_check(const Repository& repository, std::string_view format, std::string revisions);

// The service, or the user's command in its place, given the repository's path.
platform::Command service_command(const Repository& repository, Service service, const CustomService& custom);

using Settings = std::vector<std::pair<std::string, std::string>>;

struct ServiceOptions {
    // Config for the service, as by `git -c`.
    Settings settings = {};
    // The service's parent keeps `Command::held_file` open while the service runs, and hides it from hooks.
    bool holds_file = false;
};

// `git send-pack` or `git fetch-pack` in `local`, which starts `service` on `remote` as `service_command`
// would. More options may be appended.
platform::Command client_command(const Repository& local, const std::vector<std::string>& arguments,
                                 const Repository& remote, Service service, const CustomService& custom,
                                 const ServiceOptions& options = {});

// Asks the git on PATH, once.
bool git_is_older_than(int major, int minor);

// Asks git which branch the HEAD in `git_dir` names. Returns nothing if HEAD is detached.
std::optional<std::string> ask_for_branch_of_head(const Repository& repository, const std::string& git_dir);

// Makes git sync each file that it writes.
void sync_everything(platform::Environment& environment);

struct Captured {
    platform::Exit exit;
    std::string output;
};

// `capture`, `output_of` and `for_each_output_line` throw if the program was killed, or if it was asked about
// objects or refs and ran short of a resource. So an exit status that comes back is the program's own answer.
Captured capture(const platform::Command& command);

// The next three throw `git_failed` unless the program succeeds.
void expect_success(const platform::Command& command, const platform::Exit& exit);
std::string output_of(const platform::Command& command);
void for_each_output_line(const platform::Command& command,
                          const std::function<void(std::string_view)>& visit);

} // namespace maka::git
