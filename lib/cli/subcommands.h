// `git maka <subcommand>`. To add one, declare it here and give it a row in subcommands.cpp.
#pragma once

#include "cli/command_line.h"

namespace maka::cli {

int run_subcommand(const Arguments& arguments);

// Each gets the arguments after its name, answers `-h` itself, and returns the exit code.
int adopt(const Arguments& arguments);
int lfs_agent(const Arguments& arguments);
int setup(const Arguments& arguments);
int unlock(const Arguments& arguments);

} // namespace maka::cli
