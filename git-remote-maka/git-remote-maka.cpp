#include "cli/program/command_line.h"
#include "helper/session.h"

namespace {

using namespace maka;

constexpr const char* synopsis = R"(usage: git-remote-maka <remote> <url>

The Git remote helper for maka::<path>, maka:///<path> and maka://<alias>/<path>.
Git starts it by itself; try 'git clone maka::<path>'.)";

int serve(const cli::Arguments& arguments) {
    // Git passes two arguments, and a path may start with a dash.
    if (arguments.size() == 2) {
        return helper::run_session(arguments[0], arguments[1]);
    }
    if (cli::CommandLine{synopsis}.parse(arguments)) {
        throw cli::UsageError("expected a remote's name and its URL");
    }
    return 0;
}

} // namespace

int main(int count, char** arguments) {
    cli::run_program(count, arguments, serve);
}
