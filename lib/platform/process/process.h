// Running other programs. No shell is involved, and a child inherits only what `Command` names.
#pragma once

#include "platform/base/system.h"

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace maka::platform {

class File;

struct Command {
    // The first is the program, looked up in this process's PATH unless it holds a slash.
    std::vector<std::string> arguments;
    Environment environment;
    // All of the child's standard input; without it the child reads ours.
    std::optional<std::string> input = std::string();
    // The child's standard error goes where its standard output does. Not for output that is parsed.
    bool captures_errors = false;
    // The child inherits this file as `held_descriptor`, except on Windows. The file must outlive the child's
    // start.
    const File* held_file = nullptr;
    // A file, pipe or socket that `run` gives the child as its standard input, in place of `input`.
    const File* input_file = nullptr;
};

// The highest descriptor that every shell can name.
constexpr int held_descriptor = 9;

struct Exit {
    int code = 0;
    int signal = 0;
    [[nodiscard]] bool succeeded() const { return code == 0 && signal == 0; }
    // The exit status as a shell would report it.
    [[nodiscard]] int shell_code() const { return signal != 0 ? 128 + signal : code; }
};

using OutputSink = std::function<void(std::string_view)>;

// Waits for the child. Its standard output goes to `sink` piece by piece, and its standard error to
// `error_sink`; a stream without a sink is ours. The two sinks may run at the same time. If one throws, the
// child is ended first.
Exit run(const Command& command, const OutputSink& sink = {}, const OutputSink& error_sink = {});

// Runs the child with all three of our standard streams. Once `may_go_on`, which is asked every few
// milliseconds, says no, the child and its descendants are asked to end, and soon after made to.
Exit run_while(const Command& command, const std::function<bool()>& may_go_on);

std::optional<std::string> find_program(const std::string& name);

// How many bytes of arguments a command can take, counting `argument_overhead` more for each.
std::size_t argument_space(const Environment& environment);
constexpr std::size_t argument_overhead = 1 + sizeof(char*);

} // namespace maka::platform
