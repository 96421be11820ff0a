#include "wire/ssh.h"

#include "platform/base/error.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#include <algorithm>
#include <array>

namespace maka::wire {
namespace {

constexpr std::string_view scheme = "ssh://";

bool is_word(std::string_view text, std::string_view more) {
    const auto is_allowed = [&](char letter) {
        return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
               (letter >= '0' && letter <= '9') || more.find(letter) != std::string_view::npos;
    };
    return !text.empty() && !text.starts_with('-') && std::ranges::all_of(text, is_allowed);
}

// The host comes without the brackets of an IPv6 address.
std::optional<std::pair<std::string_view, std::string_view>> split_host_and_port(std::string_view text) {
    constexpr std::int64_t highest_port = 65535;
    const bool is_bracketed = take_prefix(text, "[");
    const std::size_t end = text.find(is_bracketed ? ']' : ':');
    const std::string_view host = text.substr(0, end);
    std::string_view port = end == std::string_view::npos ? "" : text.substr(end + (is_bracketed ? 1 : 0));
    const bool has_port = take_prefix(port, ":");
    const std::int64_t number = is_word(port, "") ? parse_integer(port).value_or(0) : 0;
    if (!is_word(host, is_bracketed ? ":." : "._-") || (is_bracketed && end == std::string_view::npos) ||
        (has_port ? number < 1 || number > highest_port : !port.empty())) {
        return std::nullopt;
    }
    return std::pair(host, port);
}

} // namespace

bool is_ssh_url(std::string_view location) {
    return to_lower(location.substr(0, scheme.size())) == scheme;
}

bool is_host_and_port(std::string_view text) {
    return split_host_and_port(text).has_value();
}

SshAddress parse_ssh_url(std::string_view url) {
    constexpr const char* hint = "write ssh://[user@]host[:port]/path; ssh's own keys and config do the rest";
    std::string_view path = url.substr(std::min(url.size(), scheme.size()));
    std::string_view host = take_until(path, '/');
    const std::size_t at = host.rfind('@');
    const std::string_view user = host.substr(0, at == std::string_view::npos ? 0 : at);
    host.remove_prefix(at + 1);
    const auto host_and_port = split_host_and_port(host);
    if (user.find(':') != std::string_view::npos ||
        (!host_and_port && path.find('@') != std::string_view::npos)) {
        throw Error(Fault::bad_url, "an ssh URL holds a password", hint);
    }
    if (!is_ssh_url(url) || !host_and_port || (at != std::string_view::npos && !is_word(user, "._-@")) ||
        path.empty()) {
        throw Error(Fault::bad_url, concat(quote(url), " does not name a host and a path on it"), hint);
    }
    return {
        concat(user, user.empty() ? "" : "@", host_and_port->first), std::string(host_and_port->second),
        concat(path.starts_with('~') ? "" : "/", percent_decoded(platform::without_trailing_slashes(path)))};
}

platform::Command ssh_command(const SshAddress& address, const git::Config& config) {
    platform::Command command{{platform::environment_variable("GIT_SSH").value_or("ssh")},
                              platform::current_environment()};
    const std::string chosen = platform::environment_variable("GIT_SSH_COMMAND")
                                   .value_or(config.text("core.sshCommand").value_or(""));
    if (!chosen.empty()) {
        command.arguments = {"/bin/sh", "-c", chosen + " \"$@\"", "ssh"};
    }
    std::vector<std::string>& words = command.arguments;
    // The last option ends an ssh that is left behind with a host that never answers. ServerAliveInterval is
    // the user's to set, since it also ends the sessions that share the connection.
    words.insert(words.end(), {"-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=30"});
    if (!address.port.empty()) {
        words.insert(words.end(), {"-p", address.port});
    }
    words.insert(words.end(), {address.destination, "git maka serve"});
    return command;
}

platform::Command verbose_ssh_command(platform::Command command) {
    // As a master it would log other sessions too, to a stream that is seldom read.
    command.arguments.insert(std::ranges::find(command.arguments, "-T"), {"-v", "-o", "ControlMaster=no"});
    return command;
}

std::string without_ssh_debugging(std::string_view said) {
    constexpr std::array starts = {"debug1: ", "OpenSSH_", "Authenticated to ",
                                   "Transferred: ", "Bytes per second: "};
    std::string kept;
    while (!said.empty()) {
        const std::string_view line = take_until(said, '\n');
        if (std::ranges::none_of(starts, [&](const char* start) { return line.starts_with(start); })) {
            kept += concat(line, "\n");
        }
    }
    return kept;
}

SshFailure ssh_failure(const platform::Exit& exit, std::string_view said) {
    constexpr int ssh_error = 255;
    const std::string errors = without_ssh_debugging(said);
    const auto has_any = [](std::string_view text, std::initializer_list<std::string_view> parts) {
        return std::ranges::any_of(
            parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
    };
    // OpenSSH is not translated. A jump host or proxy command that fails also ends in a closed connection.
    if (exit.code != ssh_error ||
        has_any(errors,
                {"Permission denied", "Host key verification failed", "Received disconnect",
                 "forwarding failed", "ssh: connect to host", "Connection refused", "Could not resolve"})) {
        return SshFailure::lasting;
    }
    if (has_any(said, {"Exceeded MaxStartups", "Not allowed at this time"})) {
        return SshFailure::throttled;
    }
    if (has_any(errors, {"_exchange_identification: ", "banner exchange: ", "Connection closed by ",
                         "Connection reset by ", "Failed to connect to new control master"})) {
        return SshFailure::dropped;
    }
    return trim(said).empty() ? SshFailure::silent : SshFailure::lasting;
}

} // namespace maka::wire
