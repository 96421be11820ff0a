#include "store/reads/held_answer.h"

#include "git/repo/programs.h"
#include "platform/base/error.h"
#include "platform/base/text.h"

#include <utility>

namespace maka::store {

void HeldAnswer::add(std::string_view bytes) {
    if (is_released_) {
        client_.send(bytes);
    } else {
        held_ += bytes;
    }
}

void HeldAnswer::release() {
    if (!std::exchange(is_released_, true)) {
        client_.send(std::exchange(held_, {}));
    }
}

platform::Command serving_command(const git::Repository& snapshot,
                                  const std::vector<std::string>& arguments) {
    platform::Command command = git::git_command(snapshot, arguments);
    command.environment["GIT_NO_REPLACE_OBJECTS"] = "1";
    // Without this, git would leave out a ref whose object is lost, and a client would prune its copy.
    command.environment["GIT_REF_PARANOIA"] = "1";
    git::add_config(command.environment, "core.commitGraph", "false");
    git::add_config(command.environment, "core.multiPackIndex", "false");
    return command;
}

void expect_served(const platform::Command& command, const platform::Exit& exit, std::string_view said) {
    said = trim(said);
    if (exit.code == 0 || said.empty()) {
        return git::expect_success(command, exit);
    }
    said.remove_prefix(said.find_last_of("\r\n") + 1);
    take_prefix(said, "fatal: ");
    throw Error(Fault::git_failed, printable(said));
}

std::string served_output(const platform::Command& command) {
    std::string output;
    std::string said;
    const platform::Exit exit = platform::run(
        command, [&](std::string_view piece) { output += piece; },
        [&](std::string_view piece) { said += piece; });
    expect_served(command, exit, said);
    return output;
}

} // namespace maka::store
