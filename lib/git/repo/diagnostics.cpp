#include "git/repo/diagnostics.h"

#include "platform/base/error.h"
#include "platform/base/file.h"
#include "platform/base/text.h"

#include <algorithm>
#include <array>
#include <span>

namespace maka::git {
namespace {

// These three are patterns for lines in lower case.
constexpr std::array no_space_patterns = {"*: no space left on device", "* quota exceeded",
                                          "*out of diskspace"};

constexpr std::array shortage_patterns = {
    "*out of memory*",         "*: cannot allocate memory",           "*: attempting to * over limit *",
    "*: too many open files*", "*: resource temporarily unavailable", "*: file too large",
    "* died of signal *"};

constexpr std::array corruption_patterns = {
    // Stored bytes.
    "*: inflate: *", "* mismatch*", "* is corrupt*", "*: corrupt *", "*: garbage at end *",
    "*: unable to unpack *", "*: object file * is empty", "*: failed to * delta*", "*: bad object header*",
    "*: unknown object type *", "*: invalid object type*", "*: sha1 collision *",
    "*: unable to parse *header*",
    // A pack as a whole.
    "*: pack has *", "*: pack version *", "*: pack too large *", "*: early eof", "*: premature end *",
    "*: packfile * does not match index", "*: packfile * claims to have *", "* inflate inconsistency",
    // What an object says.
    "* not a blob*", "* not a tree*", "* not a commit*", "* not a tag*", "*: too-short tree *",
    "*: malformed mode *", "*: empty filename *", "*: bogus commit *", "*: bad tree pointer *",
    "*: bad parent*", "*: bad tag*", "*: unknown tag type *"};

std::optional<std::string> first_match(const std::vector<std::string>& lines,
                                       std::span<const char* const> patterns) {
    for (const std::string& line : lines) {
        const std::string lower = to_lower(line);
        if (std::ranges::any_of(patterns, [&](const char* glob) { return glob_matches(glob, lower); })) {
            return line;
        }
    }
    return std::nullopt;
}

// The character set stays the user's, since a revision may hold a regular expression.
void untranslate(platform::Environment& environment) {
    if (const auto all = environment.extract("LC_ALL"); all && !all.mapped().empty()) {
        environment["LC_CTYPE"] = all.mapped();
    }
    environment.erase("LANGUAGE");
    environment["LC_MESSAGES"] = "C";
}

void add_line(Diagnostics& diagnostics, std::string_view line) {
    line = trim(line);
    if (line.starts_with("error: ") || line.starts_with("fatal: ")) {
        diagnostics.errors.emplace_back(line);
    } else if (line.starts_with("warning: ")) {
        diagnostics.warnings.emplace_back(line);
    }
    if (!line.empty()) {
        diagnostics.last_line = line;
    }
}

[[noreturn]] void could_not_run(const Diagnostics& diagnostics, std::string_view cause,
                                Fault fault = Fault::git_failed, std::string hint = {}) {
    throw Error(fault, concat(quote(diagnostics.program), " could not run: ", cause), std::move(hint));
}

void expect_undisturbed(const Diagnostics& diagnostics) {
    // A shell or a loader in between reports its own failures, and a signal, by these.
    constexpr std::array cannot_start = {126, 127};
    constexpr int usage_error = 129;
    constexpr int highest_signal = 128 + 64;
    const platform::Exit& exit = diagnostics.exit;
    if (const auto line = first_match(diagnostics.errors, no_space_patterns)) {
        could_not_run(diagnostics, *line, Fault::disk_full,
                      "free some space there, then run the command again");
    }
    if (const auto line = first_match(diagnostics.errors, shortage_patterns)) {
        could_not_run(diagnostics, *line, Fault::git_failed,
                      "run the command again when more is free, or with a higher limit; see 'ulimit -a'");
    }
    if (exit.signal != 0 || (exit.code > usage_error && exit.code <= highest_signal)) {
        could_not_run(diagnostics, concat("it died of signal ", exit.shell_code() - 128));
    }
    if (std::ranges::count(cannot_start, exit.code) > 0) {
        diagnostics.fail_without_finding();
    }
}

} // namespace

std::optional<std::string> Diagnostics::corruption() const {
    return first_match(errors, corruption_patterns);
}

void Diagnostics::fail_without_finding() const {
    const std::string& said = errors.empty() ? last_line : errors.back();
    could_not_run(*this, concat("it exited with ", exit.code, said.empty() ? "" : ": ", said));
}

Diagnostics diagnose(platform::Command command, const platform::OutputSink& sink,
                     log::MessageSink* messages) {
    untranslate(command.environment);
    Diagnostics diagnostics{name_of(command), {}};
    std::string unfinished;
    diagnostics.exit = platform::run(command, sink, [&](std::string_view piece) {
        if (messages != nullptr) {
            messages->relay(piece);
        }
        unfinished += piece;
        // A progress line ends with a carriage return.
        std::ranges::replace(unfinished, '\r', '\n');
        take_whole_lines(unfinished, [&](std::string_view line) { add_line(diagnostics, line); });
    });
    add_line(diagnostics, unfinished);
    expect_undisturbed(diagnostics);
    return diagnostics;
}

std::string name_of(const platform::Command& command) {
    const std::vector<std::string>& words = command.arguments;
    return words.front() == "git" ? concat("git ", words.at(words.at(1) == "-C" ? 3 : 1)) : words.back();
}

} // namespace maka::git
