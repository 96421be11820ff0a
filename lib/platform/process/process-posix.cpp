// The only user of Boost.Process. It starts the child; its pipes leak into other children and its wait
// confuses signals with exit codes, so those two jobs are done here.
#include "platform/process/process.h"

#include "platform/base/error.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/posix.h"
#include "platform/base/text.h"
#include "platform/process/broken_pipe.h"
#include "platform/process/process_table.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <utility>

#include <boost/version.hpp>
#if BOOST_VERSION >= 108600
#include <boost/process/v1/args.hpp>
#include <boost/process/v1/child.hpp>
#include <boost/process/v1/exe.hpp>
#include <boost/process/v1/extend.hpp>
#else
#include <boost/process/args.hpp>
#include <boost/process/child.hpp>
#include <boost/process/exe.hpp>
#include <boost/process/extend.hpp>
#endif

namespace maka::platform {
namespace {

namespace process = boost::process;

struct Pipe {
    File reader;
    File writer;
};

Pipe make_pipe(const std::string& program) {
    std::array<int, 2> ends{};
    check(error_of(open_pipe(ends)), "make a pipe to", program);
    return {File(ends[0], program), File(ends[1], program)};
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
    std::vector<char*> pointers;
    pointers.reserve(strings.size() + 1);
    for (std::string& text : strings) {
        pointers.push_back(text.data());
    }
    pointers.push_back(nullptr);
    return pointers;
}

Exit wait_for(pid_t child) {
    int status = 0;
    check(error_of(retry_interrupted([&] { return ::waitpid(child, &status, 0); })), "wait for", "a child");
    return WIFSIGNALED(status) ? Exit{.signal = WTERMSIG(status)} : Exit{.code = WEXITSTATUS(status)};
}

// The process and its descendants.
std::vector<ProcessInfo> process_family(int id) {
    std::vector<ProcessInfo> family;
    for (const int other : all_processes()) {
        const std::optional<ProcessInfo> process = process_info(other);
        auto ancestor = process;
        while (ancestor && ancestor->id != id) {
            ancestor = process_info(ancestor->parent);
        }
        if (ancestor) {
            family.push_back(*process);
        }
    }
    return family;
}

void signal_processes(const std::vector<ProcessInfo>& processes, int signal) {
    for (const ProcessInfo& process : processes) {
        // Its id may have gone to another since.
        if (const auto now = process_info(process.id); now && now->start_stamp == process.start_stamp) {
            ::kill(process.id, signal);
        }
    }
}

// A child may end without reading its input; its exit status says whether that matters.
void feed(File pipe, std::string_view input) {
    survive_broken_pipes();
    try {
        pipe.write(input);
    } catch (const Error&) {
        return;
    }
}

std::jthread start_feeding(File pipe, std::string_view input) {
    const std::string program = pipe.path();
    try {
        return std::jthread(feed, std::move(pipe), input);
    } catch (const std::system_error& error) {
        fail(error.code(), "run", program);
    }
}

// A daemon that the child leaves behind may keep its standard error open, so the end of that is not awaited.
void read_streams(pid_t child, const std::array<const File*, 2>& pipes,
                  const std::array<const OutputSink*, 2>& sinks) {
    constexpr int pause_ms = 50;
    std::array<pollfd, 2> watched{};
    for (std::size_t index = 0; index < watched.size(); ++index) {
        watched[index] = {pipes[index]->descriptor(), POLLIN, 0};
    }
    std::array<char, 65536> buffer;
    while (watched[0].fd != File::closed || watched[1].fd != File::closed) {
        const bool has_output = watched[0].fd != File::closed;
        const bool is_over = !has_output && peek_exit(child).has_value();
        const int ready = retry_interrupted([&] {
            return ::poll(watched.data(), watched.size(), has_output ? -1 : is_over ? 0 : pause_ms);
        });
        check(error_of(ready), "wait for", "a child");
        if (ready == 0 && is_over) {
            return;
        }
        for (std::size_t index = 0; index < watched.size(); ++index) {
            if (watched[index].revents == 0) {
                continue;
            }
            if (const std::size_t count = pipes[index]->read_some(buffer)) {
                (*sinks[index])({buffer.data(), count});
            } else {
                watched[index].fd = File::closed;
            }
        }
    }
}

} // namespace

std::mutex& spawn_mutex() {
    static std::mutex mutex;
    return mutex;
}

std::optional<Exit> peek_exit(int child) {
    siginfo_t ended{};
    check(error_of(::waitid(P_PID, static_cast<id_t>(child), &ended, WEXITED | WNOHANG | WNOWAIT)),
          "wait for", "a child");
    if (ended.si_pid == 0) {
        return std::nullopt;
    }
    return ended.si_code == CLD_EXITED ? Exit{.code = ended.si_status} : Exit{.signal = ended.si_status};
}

int start_process(const Command& command, const std::array<int, 3>& streams) {
    const auto program = find_program(command.arguments.front());
    if (!program) {
        fail(std::make_error_code(std::errc::no_such_file_or_directory), "run", command.arguments.front());
    }
    std::vector<std::string> arguments = command.arguments;
    std::vector<std::string> variables;
    for (const auto& [name, value] : command.environment) {
        variables.push_back(concat(name, "=", value));
    }
    std::vector<char*> argument_pointers = pointers_to(arguments);
    std::vector<char*> variable_pointers = pointers_to(variables);

    // Set in the child, after Boost's own set-up, which would strip quotes from arguments.
    const auto prepare_child = [&](auto& executor) {
        executor.cmd_line = argument_pointers.data();
        executor.env = variable_pointers.data();
        for (std::size_t stream = 0; stream < streams.size(); ++stream) {
            if (streams[stream] != File::closed) {
                ::dup2(streams[stream], static_cast<int>(stream));
            }
        }
        if (command.held_file != nullptr) {
            ::dup2(command.held_file->descriptor(), held_descriptor);
            ::fcntl(held_descriptor, F_SETFD, 0);
        }
    };
    std::error_code error;
    process::child child(process::exe = *program, process::extend::on_exec_setup = prepare_child, error);
    check(error, "run", *program);
    child.detach();
    return child.id();
}

Exit run(const Command& command, const OutputSink& sink, const OutputSink& error_sink) {
    const auto pipe_if = [&](bool is_wanted) {
        return is_wanted ? make_pipe(command.arguments.front())
                         : Pipe{File(File::closed, {}), File(File::closed, {})};
    };
    std::unique_lock no_other_child(spawn_mutex());
    Pipe input = pipe_if(command.input && command.input_file == nullptr);
    const File& reader = command.input_file != nullptr ? *command.input_file : input.reader;
    Pipe output = pipe_if(sink != nullptr);
    Pipe errors = pipe_if(error_sink != nullptr);
    const pid_t child =
        start_process(command, {reader.descriptor(), output.writer.descriptor(),
                                (command.captures_errors ? output : errors).writer.descriptor()});
    no_other_child.unlock();
    const auto drop = [](File& end) { end = File(File::closed, {}); };

    std::jthread feeder;
    try {
        if (command.input && !command.input->empty() && command.input_file == nullptr) {
            feeder = start_feeding(std::move(input.writer), *command.input);
        }
        for (File* end : {&input.reader, &input.writer, &output.writer, &errors.writer}) {
            drop(*end);
        }
        read_streams(child, {&output.reader, &errors.reader}, {&sink, &error_sink});
    } catch (...) {
        ::kill(child, SIGTERM);
        drop(output.reader);
        drop(errors.reader);
        wait_for(child);
        throw;
    }
    return wait_for(child);
}

Exit run_while(const Command& command, const std::function<bool()>& may_go_on) {
    constexpr Duration pause = std::chrono::milliseconds(10);
    constexpr int pauses_before_kill = 100;
    std::unique_lock no_other_child(spawn_mutex());
    const pid_t child = start_process(command, {File::closed, File::closed, File::closed});
    no_other_child.unlock();
    const auto ends_soon = [&] {
        system_clock().sleep(pause);
        return peek_exit(child).has_value();
    };
    while (!ends_soon()) {
        if (!may_go_on()) {
            const std::vector<ProcessInfo> family = process_family(child);
            signal_processes(family, SIGTERM);
            for (int pauses = 0; pauses < pauses_before_kill && !ends_soon();) {
                ++pauses;
            }
            signal_processes(family, SIGKILL);
            break;
        }
    }
    return wait_for(child);
}

std::optional<std::string> find_program(const std::string& name) {
    if (name.find('/') != std::string::npos) {
        return name;
    }
    const std::string directories = environment_variable("PATH").value_or("/usr/bin:/bin");
    for (const std::string_view directory : split(directories, path_list_separator)) {
        const std::string path = join(directory.empty() ? "." : directory, name);
        if (!check_access(path, Access::execute) && !is_directory(path)) {
            return path;
        }
    }
    return std::nullopt;
}

std::size_t argument_space(const Environment& environment) {
    // Linux caps the space at 6 MiB whatever the stack limit, and the child may add to it for its own
    // children.
    constexpr long kernel_cap = 6L << 20;
    std::size_t used = 32768;
    for (const auto& [name, value] : environment) {
        used += name.size() + 1 + value.size() + argument_overhead;
    }
    const auto total = static_cast<std::size_t>(std::min(::sysconf(_SC_ARG_MAX), kernel_cap));
    return total - std::min(total, used);
}

} // namespace maka::platform
