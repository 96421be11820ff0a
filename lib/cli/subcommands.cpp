#include "cli/subcommands.h"

#include "cli/output.h"
#include "platform/text.h"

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
    Subcommand{"lfs-agent", lfs_agent, "move Git LFS objects; git-lfs starts this by itself"},
};

std::string synopsis() {
    constexpr std::size_t name_width = 12;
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
    const std::string& name = arguments.front();
    const auto* found = std::ranges::find(subcommands, name, &Subcommand::name);
    if (found == subcommands.end()) {
        throw UsageError(concat("there is no command ", quote(name), suggestion_for(name)));
    }
    return found->run({arguments.begin() + 1, arguments.end()});
}

} // namespace maka::cli
