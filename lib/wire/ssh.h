// Reaching `git maka serve` on another host through the user's own ssh. Paths travel inside the protocol, so
// the only thing from a URL that reaches a command line is a host, user or port that has been checked.
#pragma once

#include "git/base/config.h"
#include "platform/process/process.h"

namespace maka::wire {

struct SshAddress {
    // `[user@]host`.
    std::string destination;
    // Empty for ssh's own choice.
    std::string port;
    // Absolute, or starting with `~`.
    std::string path;
};

bool is_ssh_url(std::string_view location);
// `ssh://[user@]host[:port]/path`. Throws `bad_url`, and never shows a password.
SshAddress parse_ssh_url(std::string_view url);
// Whether `text` is a host's name or an address, with an optional port, and nothing else.
bool is_host_and_port(std::string_view text);

// Honours GIT_SSH_COMMAND, `core.sshCommand` and GIT_SSH, in that order. It never prompts.
platform::Command ssh_command(const SshAddress& address, const git::Config& config);
// The same command, made to say why it fails even if the user has silenced it.
platform::Command verbose_ssh_command(platform::Command command);
// What an ssh wrote to its standard error, less what only a verbose one writes.
std::string without_ssh_debugging(std::string_view said);

enum class SshFailure {
    // Another try would fail too: the host is down, say, or refuses the key.
    lasting,
    // The ssh gave no reason.
    silent,
    // Something took the connection, and closed it before the login.
    dropped,
    // It was sshd that closed the connection, for MaxStartups or PerSourcePenalties. Only a verbose ssh shows
    // this.
    throttled,
};

// Tells why an ssh ended before the far end wrote anything.
SshFailure ssh_failure(const platform::Exit& exit, std::string_view said);

} // namespace maka::wire
