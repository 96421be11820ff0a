#include "catalog/ssh.h"

#include "platform/error.h"
#include "platform/path.h"
#include "platform/text.h"

#include <algorithm>

namespace maka::catalog {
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
    // The last two end an ssh that this process has left behind with a host that no longer answers.
    words.insert(words.end(),
                 {"-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=30", "-o", "ServerAliveInterval=15"});
    if (!address.port.empty()) {
        words.insert(words.end(), {"-p", address.port});
    }
    words.insert(words.end(), {address.destination, "git maka serve"});
    return command;
}

} // namespace maka::catalog
