#include "platform/process/process.h"

#include "platform/base/error.h"
#include "platform/base/heartbeat.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/base/win32.h"

#include <algorithm>
#include <array>
#include <future>
#include <thread>

namespace maka::platform {
namespace {

// What a shell reports for a process that was killed.
constexpr UINT killed_code = 137;

// Backslashes are special only before a quote.
std::string command_line_word(std::string_view word) {
    std::string text = "\"";
    std::size_t backslashes = 0;
    for (const char letter : word) {
        text.append(letter == '"' ? backslashes + 1 : 0, '\\') += letter;
        backslashes = letter == '\\' ? backslashes + 1 : 0;
    }
    return text.append(backslashes, '\\') + '"';
}

std::wstring environment_block(Environment environment) {
    // Much of Windows fails without this variable.
    if (const auto root = environment_variable("SYSTEMROOT")) {
        environment.emplace("SYSTEMROOT", *root);
    }
    std::wstring block;
    for (const auto& [name, value] : environment) {
        block += widen(concat(name, "=", value)) + L'\0';
    }
    return block + L'\0';
}

struct Pipe {
    File reader;
    File writer;
};

Pipe make_pipe(const std::string& program) {
    HANDLE reader = nullptr;
    HANDLE writer = nullptr;
    check(error_unless(::CreatePipe(&reader, &writer, nullptr, 65536)), "make a pipe to", program);
    Handle owned_writer(writer);
    return {file_of(Handle(reader), program), file_of(std::move(owned_writer), program)};
}

// With `job`, the child and its descendants belong to that.
Handle start_process(const Command& command, const std::array<const File*, 3>& streams,
                     HANDLE job = nullptr) {
    const auto program = find_program(command.arguments.front());
    if (!program) {
        fail(std::make_error_code(std::errc::no_such_file_or_directory), "run", command.arguments.front());
    }
    std::vector<std::string> words;
    std::ranges::transform(command.arguments, std::back_inserter(words), command_line_word);
    std::wstring line = widen(joined(words, " "));
    std::wstring variables = environment_block(command.environment);

    // The child inherits the listed handles alone, so children that start at once do not hold each other's
    // pipes.
    std::array<Handle, 3> copies;
    std::vector<HANDLE> inherited;
    const HANDLE self = ::GetCurrentProcess();
    for (std::size_t index = 0; index < streams.size(); ++index) {
        if (HANDLE copy = nullptr; ::DuplicateHandle(self, handle_of(*streams[index]), self, &copy, 0, TRUE,
                                                     DUPLICATE_SAME_ACCESS) != FALSE) {
            copies[index].reset(copy);
            inherited.push_back(copy);
        }
    }
    SIZE_T size = 0;
    ::InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
    std::vector<char> attributes(size);
    STARTUPINFOEXW startup{};
    startup.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(attributes.data());
    startup.StartupInfo.cb = sizeof startup;
    startup.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
    startup.StartupInfo.hStdInput = copies[0].get();
    startup.StartupInfo.hStdOutput = copies[1].get();
    startup.StartupInfo.hStdError = copies[2].get();
    check(error_unless(::InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size)), "run",
          *program);
    PROCESS_INFORMATION child{};
    const std::error_code error = error_unless(
        ::UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                    inherited.data(), inherited.size() * sizeof(HANDLE), nullptr, nullptr) &&
        ::CreateProcessW(widen(*program).c_str(), line.data(), nullptr, nullptr, TRUE,
                         CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT | CREATE_SUSPENDED,
                         variables.data(), nullptr, &startup.StartupInfo, &child));
    ::DeleteProcThreadAttributeList(startup.lpAttributeList);
    check(error, "run", *program);
    Handle process(child.hProcess);
    const Handle thread(child.hThread);
    if (job != nullptr && ::AssignProcessToJobObject(job, child.hProcess) == FALSE) {
        const std::error_code cause = last_error();
        ::TerminateProcess(child.hProcess, killed_code);
        fail(cause, "run", *program);
    }
    ::ResumeThread(child.hThread);
    return process;
}

Exit wait_for(const Handle& child) {
    DWORD code = 0;
    check(error_unless(::WaitForSingleObject(child.get(), INFINITE) == WAIT_OBJECT_0 &&
                       ::GetExitCodeProcess(child.get(), &code)),
          "wait for", "a child");
    return {.code = static_cast<int>(code)};
}

// A child may end without reading its input; its exit status says whether that matters.
void feed(File pipe, std::string_view input) {
    try {
        pipe.write(input);
    } catch (const Error&) {
        return;
    }
}

} // namespace

Exit run(const Command& command, const OutputSink& sink, const OutputSink& error_sink) {
    const std::string& program = command.arguments.front();
    std::optional<Pipe> input =
        command.input && command.input_file == nullptr ? std::optional(make_pipe(program)) : std::nullopt;
    const File* reader = command.input_file != nullptr ? command.input_file : &standard_input();
    std::optional<Pipe> output = sink ? std::optional(make_pipe(program)) : std::nullopt;
    std::optional<Pipe> errors = error_sink ? std::optional(make_pipe(program)) : std::nullopt;
    const File* writer = output ? &output->writer : &standard_output();
    const File* error_writer = errors ? &errors->writer : &standard_error();
    const Handle child = start_process(
        command, {input ? &input->reader : reader, writer, command.captures_errors ? writer : error_writer});
    std::jthread feeder;
    if (input && !command.input->empty()) {
        feeder = std::jthread(feed, std::move(input->writer), std::string_view(*command.input));
    }
    input.reset();
    const auto read_stream = [&](std::optional<Pipe>& pipe, const OutputSink& take) {
        try {
            pipe->writer.close();
            pipe->reader.read_pieces(take);
        } catch (...) {
            ::TerminateProcess(child.get(), killed_code);
            pipe.reset();
            wait_for(child);
            throw;
        }
    };
    // Anonymous pipes cannot be polled.
    std::future<void> error_reader;
    if (errors) {
        error_reader = std::async(std::launch::async, [&, heartbeat = thread_heartbeat] {
            thread_heartbeat = heartbeat;
            read_stream(errors, error_sink);
        });
    }
    if (output) {
        read_stream(output, sink);
    }
    if (error_reader.valid()) {
        error_reader.get();
    }
    return wait_for(child);
}

// There is no way to ask a process to end, so it is made to at once.
Exit run_while(const Command& command, const std::function<bool()>& may_go_on) {
    constexpr DWORD pause_ms = 10;
    const Handle family(::CreateJobObjectW(nullptr, nullptr));
    check(error_unless(family != nullptr), "run", command.arguments.front());
    const Handle child =
        start_process(command, {&standard_input(), &standard_output(), &standard_error()}, family.get());
    while (::WaitForSingleObject(child.get(), pause_ms) == WAIT_TIMEOUT) {
        if (!may_go_on()) {
            ::TerminateJobObject(family.get(), killed_code);
            break;
        }
    }
    return wait_for(child);
}

// Unlike Windows itself it never looks in the current directory, which may be a stranger's work tree.
std::optional<std::string> find_program(const std::string& name) {
    const std::string file = to_lower(name).ends_with(".exe") ? name : name + ".exe";
    if (name.find_first_of("/\\") != std::string::npos) {
        return file;
    }
    const std::string directories = environment_variable("PATH").value_or("");
    for (const std::string_view directory : split(directories, path_list_separator)) {
        const std::string path = join(directory, file);
        if (is_absolute(directory) && !check_access(path, Access::execute) && !is_directory(path)) {
            return path;
        }
    }
    return std::nullopt;
}

// The variables do not count. Of the 32,767 characters, some are kept for the child's own additions.
std::size_t argument_space(const Environment& /*environment*/) {
    return 28'000;
}

} // namespace maka::platform
