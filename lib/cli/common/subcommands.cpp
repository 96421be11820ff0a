#include "cli/common/subcommands.h"

#include "cli/common/output.h"
#include "platform/base/text.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace maka::cli {
namespace {

struct Subcommand {
    std::string_view name;
    int (*run)(const Arguments&);
    std::string_view summary;
};

constexpr std::array subcommands = {
    Subcommand{"setup", setup, "write the user config that submodules and Git LFS need"},
    Subcommand{"adopt", adopt, "switch a remote of this repository to Maka, or back"},
    Subcommand{"unlock", unlock, "list a repository's lock files, or remove one"},
    Subcommand{"init", init, "make a store, or join one"},
    Subcommand{"create", create, "make a repository in a store, empty or imported"},
    Subcommand{"list", list, "list a store's repositories"},
    Subcommand{"head", head, "set a repository's default branch"},
    Subcommand{"config", config, "show or set a repository's policy"},
    Subcommand{"log", show_log, "show who moved which ref from what to what"},
    Subcommand{"rename", rename, "rename a repository"},
    Subcommand{"remove", remove, "remove a repository, bring it back, or purge it"},
    Subcommand{"lock", lock, "hold off pushes while a command runs"},
    Subcommand{"status", status, "show each node's and replica's state"},
    Subcommand{"dashboard", dashboard, "show a store's health in a browser, and serve metrics"},
    Subcommand{"verify", verify, "check replicas, and mark those that are damaged"},
    Subcommand{"repair", repair, "bring replicas back to current"},
    Subcommand{"gc", gc, "pack replicas, and prune them if told to"},
    Subcommand{"watch", watch, "repair, verify and pack a store by itself"},
    Subcommand{"node add", add_node, "add a node"},
    Subcommand{"node drain", drain_node, "move a node's replicas away, and drop it"},
    Subcommand{"node replace", replace_node, "give a dead node's place to a new one"},
    Subcommand{"rebalance", rebalance, "move replicas to where they belong"},
    Subcommand{"backup", backup, "write incremental Git bundles"},
    Subcommand{"restore", restore, "read a backup into a store"},
    Subcommand{"recover", recover, "rebuild a lost or stale catalog from the nodes"},
    Subcommand{"catalog move", move_catalog, "take a store to another catalog"},
    Subcommand{"serve", serve, "the far end of ssh; Maka starts this by itself"},
    Subcommand{"lfs-agent", lfs_agent, "move Git LFS objects; git-lfs starts this by itself"},
};

std::string synopsis() {
    constexpr std::size_t name_width = 14;
    std::string text = "usage: git maka <command> [<arguments>]\n\ncommands:\n";
    for (const Subcommand& subcommand : subcommands) {
        text += concat("  ", padded(subcommand.name, name_width), subcommand.summary, "\n");
    }
    return text + "\n'git maka <command> -h' describes one.";
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t column = 1; column < row.size(); ++column) {
            const std::size_t replaced = diagonal + (letter == to[column - 1] ? 0 : 1);
            diagonal = row[column];
            row[column] = std::min({replaced, row[column] + 1, row[column - 1] + 1});
        }
    }
    return row.back();
}

std::string suggestion_for(std::string_view name) {
    constexpr std::size_t most_slips = 2;
    const auto distance = [&](const Subcommand& subcommand) {
        return subcommand.name.starts_with(name) ? 0 : edit_distance(to_lower(name), subcommand.name);
    };
    const Subcommand nearest = std::ranges::min(subcommands, {}, distance);
    return !name.empty() && distance(nearest) <= most_slips
               ? concat("; did you mean ", quote(nearest.name), "?")
               : "";
}

} // namespace

int run_subcommand(const Arguments& arguments) {
    if (arguments.empty() || arguments.front().starts_with('-')) {
        if (CommandLine{synopsis()}.parse(arguments)) {
            throw UsageError("expected a command");
        }
        return 0;
    }
    std::string name = arguments.front();
    auto rest = arguments.begin() + 1;
    const auto is_group = [&](const Subcommand& subcommand) {
        return subcommand.name.starts_with(name + " ");
    };
    if (std::ranges::any_of(subcommands, is_group)) {
        if (rest == arguments.end() || rest->starts_with('-')) {
            return run_subcommand({rest, arguments.end()});
        }
        name += " " + *rest++;
    }
    const auto* found = std::ranges::find(subcommands, name, &Subcommand::name);
    if (found == subcommands.end()) {
        throw UsageError(concat("there is no command ", quote(name), suggestion_for(name)));
    }
    return found->run({rest, arguments.end()});
}

} // namespace maka::cli
