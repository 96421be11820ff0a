// What the programs share: parsing arguments, `-h`, `--version`, and turning failures into exit codes.
#pragma once

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/positional_options.hpp>
#include <boost/program_options/variables_map.hpp>

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace maka::cli {

using Arguments = std::vector<std::string>;

constexpr int exit_failure = 1;
constexpr int exit_usage = 2;

class UsageError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

struct CommandLine {
    // The usage lines and what the command does; `-h` prints it before the options.
    std::string synopsis;
    boost::program_options::options_description options = {"options", 100};
    // Filled by `parse` with the arguments that are not options.
    Arguments operands = {};

    // Returns the options' values, or nothing after answering `-h` or `--version`. Throws `UsageError`.
    std::optional<boost::program_options::variables_map> parse(const Arguments& arguments);
};

// What `--version` prints, without the line end.
std::string version_text();

// The body of a `main`: reports what `program` throws, and ends the process.
[[noreturn]] void run_program(int count, char** arguments,
                              const std::function<int(const Arguments&)>& program);

} // namespace maka::cli
