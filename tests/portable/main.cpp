// With "child" as its first argument, it is the other process in a test.
#define DOCTEST_CONFIG_IMPLEMENT
#include "fixtures.h"

#include "platform/fs/machine.h"
#include "platform/process/process.h"

namespace {

using namespace maka;

int act_as_child(const test::Words& arguments) {
    if (arguments.back() == "hang") {
        platform::system_clock().sleep(std::chrono::minutes(10));
    }
    platform::standard_output().write(concat(joined(arguments, "|"), "|",
                                             platform::environment_variable("GREETING").value_or("unset"),
                                             "|", platform::standard_input().read_rest()));
    return 7;
}

} // namespace

int main(int count, char** words) {
    const test::Words arguments = platform::program_arguments(count, words);
    if (!arguments.empty() && arguments.front() == "child") {
        return act_as_child(arguments);
    }
    if (!platform::environment_variable("MAKA_TEST_ISOLATED")) {
        // Starts again, cut off from the user's config, grants and roots.
        platform::Command again{arguments, platform::current_environment(), std::nullopt};
        again.arguments.insert(again.arguments.begin(),
                               platform::program_directory() + "/maka-portable-tests");
        std::erase_if(again.environment, [](const auto& variable) {
            return variable.first.starts_with("GIT_") || variable.first.starts_with("MAKA_");
        });
        again.environment.insert(
            {{"MAKA_TEST_ISOLATED", "1"}, {"GIT_CONFIG_NOSYSTEM", "1"}, {"GIT_CONFIG_GLOBAL", "/dev/null"}});
        return platform::run(again).shell_code();
    }
    return doctest::Context(count, words).run();
}
