#include "cli/common/subcommands.h"
#include "platform/process/supervisor.h"

#include <algorithm>
#include <array>
#include <string_view>

namespace {

using namespace maka;

// The others go on without a disk that hangs, so their caller must not have to wait for it either.
constexpr std::array<std::string_view, 6> unsupervised = {"adopt", "dashboard", "lfs-agent",
                                                          "serve", "setup",     "unlock"};

int run(const cli::Arguments& arguments) {
    if (!arguments.empty() && std::ranges::count(unsupervised, arguments.front()) == 0) {
        platform::continue_in_child();
    }
    return cli::run_subcommand(arguments);
}

} // namespace

int main(int count, char** arguments) {
    cli::run_program(count, arguments, run);
}
