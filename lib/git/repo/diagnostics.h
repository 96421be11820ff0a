// Runs a git program whose answer Maka acts on, and tells a finding from a failure to look.
//
// Git exits with the same status for a corrupt object and for a lack of memory, so its messages have to be
// read. They are untranslated, and are kept apart from its output.
#pragma once

#include "platform/base/message_sink.h"
#include "platform/process/process.h"

#include <optional>
#include <string>
#include <vector>

namespace maka::git {

struct Diagnostics {
    // Such as "git fsck".
    std::string program;
    platform::Exit exit;
    // Whole lines, which start with "error: " or "fatal: ", and with "warning: ".
    std::vector<std::string> errors = {};
    std::vector<std::string> warnings = {};
    // The last line of standard error, whatever its kind.
    std::string last_line = {};

    // The first error that says that an object or a pack is corrupt or malformed. One that says that an
    // object is missing does not count, since git says the same of one that it cannot open.
    [[nodiscard]] std::optional<std::string> corruption() const;
    // Throws `git_failed`: the program could not run, and so has found nothing.
    [[noreturn]] void fail_without_finding() const;
};

// Throws `git_failed` or `disk_full` if the program could not start, was killed or ran short of a resource.
// Any other exit status is for the caller to judge. The program's messages are also shown to `messages`, if
// given.
Diagnostics diagnose(platform::Command command, const platform::OutputSink& sink,
                     log::MessageSink* messages = nullptr);

// For messages, such as "git fsck".
std::string name_of(const platform::Command& command);

} // namespace maka::git
