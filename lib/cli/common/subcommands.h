// `git maka <subcommand>`. To add one, declare it here and give it a row in subcommands.cpp.
#pragma once

#include "cli/program/command_line.h"

namespace maka::cli {

int run_subcommand(const Arguments& arguments);

// Each gets the arguments after its name, answers `-h` itself, and returns the exit code.
int adopt(const Arguments& arguments);
int lfs_agent(const Arguments& arguments);
int setup(const Arguments& arguments);
int unlock(const Arguments& arguments);

// The commands for stores, which are in cli/store and cli/dashboard.
int add_node(const Arguments& arguments);
int backup(const Arguments& arguments);
int config(const Arguments& arguments);
int create(const Arguments& arguments);
int dashboard(const Arguments& arguments);
int drain_node(const Arguments& arguments);
int gc(const Arguments& arguments);
int head(const Arguments& arguments);
int init(const Arguments& arguments);
int list(const Arguments& arguments);
int lock(const Arguments& arguments);
int move_catalog(const Arguments& arguments);
int rebalance(const Arguments& arguments);
int recover(const Arguments& arguments);
int remove(const Arguments& arguments);
int rename(const Arguments& arguments);
int repair(const Arguments& arguments);
int replace_node(const Arguments& arguments);
int restore(const Arguments& arguments);
int serve(const Arguments& arguments);
int show_log(const Arguments& arguments);
int status(const Arguments& arguments);
int verify(const Arguments& arguments);
int watch(const Arguments& arguments);

} // namespace maka::cli
