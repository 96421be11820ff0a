#include "checker.h"
#include "platform/base/log.h"
#include "scenario.h"

#include <fstream>
#include <iostream>

namespace maka::simulation {
namespace {

constexpr const char* usage =
    "usage: maka-simulation --seeds <count> [<first>]  runs seeds, until one breaks a promise\n"
    "       maka-simulation --seed <seed>              replays one, with a trace\n"
    "       maka-simulation --check <file>             checks a recorded history\n";

World* running = nullptr;

std::uint64_t number_in(const std::string& text) {
    const auto number = parse_integer(text);
    if (!number || *number < 0) {
        throw std::runtime_error(concat(quote(text), " is not a number from 0 up"));
    }
    return static_cast<std::uint64_t>(*number);
}

int run_seeds(std::uint64_t first, std::uint64_t count, bool is_traced) {
    Tally tally;
    for (std::uint64_t seed = first; seed < first + count; ++seed) {
        World world(seed, is_traced, tally);
        running = &world;
        const std::optional<std::string> violation = simulate(world);
        running = nullptr;
        if (violation) {
            std::cout << "seed " << seed << ": " << *violation << "\n";
            return 1;
        }
    }
    for (const auto& [event, times] : is_traced ? Tally() : tally) {
        std::cout << times << "\t" << event << "\n";
    }
    std::cout << count << " seed(s) kept every promise\n";
    return 0;
}

int check_file(const std::string& path) {
    std::ifstream file(path);
    const History history = read_history(file);
    if (!file.eof()) {
        throw std::runtime_error(concat("cannot read ", quote(path)));
    }
    const auto violation = find_violation(history);
    std::cout << violation.value_or("linearizable") << "\n";
    return violation ? 1 : 0;
}

int run(const std::vector<std::string>& words) {
    if (words.size() == 2 && words[0] == "--check") {
        return check_file(words[1]);
    }
    if (words.size() == 2 && words[0] == "--seed") {
        return run_seeds(number_in(words[1]), 1, true);
    }
    if ((words.size() == 2 || words.size() == 3) && words[0] == "--seeds") {
        return run_seeds(words.size() == 3 ? number_in(words[2]) : 0, number_in(words[1]), false);
    }
    const bool wants_help = words.size() == 1 && (words[0] == "--help" || words[0] == "-h");
    (wants_help ? std::cout : std::cerr) << usage;
    return wants_help ? 0 : 2;
}

} // namespace
} // namespace maka::simulation

// The linker takes these instead of the library's, so that the protocol's warnings and hints go into the
// trace.
void maka::log::warning(std::string_view message) {
    if (simulation::running != nullptr) {
        simulation::running->trace("warns: ", message);
    }
}

void maka::log::hint(std::string_view text) {
    warning(text);
}

int main(int argc, char** argv) try {
    return maka::simulation::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
    std::cerr << "maka-simulation: " << error.what() << "\n";
    return 2;
}
