#include "admission/path_layer.h"

#include "admission/store_probe.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

namespace maka::admission {
namespace {

using MaybeRefusal = std::optional<Refusal>;

MaybeRefusal check_credential(const Address& address) {
    if (!address.has_credential) {
        return std::nullopt;
    }
    return Refusal{Layer::path, Reason::credential_in_url,
                   concat(quote(address.shown), " holds a credential"),
                   "take it out of the URL: Maka needs none, and git may store or print the URL"};
}

Refusal too_long(const Address& address) {
    return {Layer::path, Reason::path_too_long, concat(quote(address.path), " is too long for this system"),
            "move the repository to a shorter path"};
}

MaybeRefusal check_length(const Address& address) {
    // Leaves room for the longest name that a transfer makes below it, that of a pack.
    constexpr std::size_t room = 100;
    return address.path.size() + room > platform::longest_path() ? MaybeRefusal(too_long(address))
                                                                 : std::nullopt;
}

bool check_address(const Address& address, Findings& findings) {
    return findings.note(Layer::path, "credential", check_credential(address)) &&
           findings.note(Layer::path, "length", check_length(address));
}

MaybeRefusal check_exists(const Address& address, std::error_code error) {
    if (platform::is_absent(error)) {
        return Refusal{
            Layer::path, Reason::path_missing, concat(quote(address.path), " does not exist"),
            "check the URL, and that its disk is mounted; 'git init --bare' makes a new repository"};
    }
    if (error == std::errc::filename_too_long) {
        return too_long(address);
    }
    return error ? MaybeRefusal(unreadable(Layer::path, address.path, error)) : std::nullopt;
}

MaybeRefusal check_directory(const Probe& probe) {
    if (probe.status.kind == platform::FileKind::directory || probe.is_gitfile) {
        return std::nullopt;
    }
    return Refusal{Layer::path, Reason::path_not_directory, concat(quote(probe.path), " is not a directory"),
                   "name the repository's directory"};
}

MaybeRefusal check_readable(const Probe& probe) {
    const auto access = probe.is_gitfile ? platform::Access::read : platform::Access::list_directory;
    const std::error_code error = platform::check_access(probe.path, access);
    return error ? MaybeRefusal(unreadable(Layer::path, probe.path, error)) : std::nullopt;
}

MaybeRefusal check_roots(const Probe& probe, const Address& address, const Policy& policy) {
    if (policy.needs_root_or_alias && !policy.roots.are_set() && address.alias_directory.empty()) {
        return Refusal{
            Layer::path, Reason::path_outside_roots,
            concat(quote(probe.path), " comes from a URL that you did not type, and no root is set"),
            "if you trust it, name a directory around it with: git config --global --add maka.root "
            "<directory>"};
    }
    return check_confined(Layer::path, probe.path, policy, address.alias_directory);
}

} // namespace

MaybeRefusal check_confined(Layer layer, const std::string& real_path, const Policy& policy,
                            const std::string& alias_directory) {
    if (const std::string* source = policy.roots.excluder(real_path)) {
        return Refusal{layer, Reason::path_outside_roots,
                       concat(quote(real_path), " is outside the roots set by ", *source),
                       "use a repository that lies wholly inside those roots"};
    }
    if (std::string real; !alias_directory.empty() && (platform::get_real_path(alias_directory, real) ||
                                                       !platform::is_within(real_path, real))) {
        return Refusal{layer, Reason::path_outside_roots,
                       concat(quote(real_path), " is outside the alias's directory ", quote(alias_directory)),
                       "use a repository that lies inside that directory"};
    }
    return std::nullopt;
}

std::optional<Probe> check_path(const Address& address, const Policy& policy, Findings& findings) {
    if (!check_address(address, findings)) {
        return std::nullopt;
    }
    std::error_code error;
    std::optional<Probe> probe = find_repository(address.path, error);
    if (auto store = !probe || probe->defect ? find_store(address.path) : std::nullopt) {
        probe = std::move(store);
        error.clear();
    }
    const bool passed = findings.note(Layer::path, "exists", check_exists(address, error)) && probe &&
                        findings.note(Layer::path, "directory", check_directory(*probe)) &&
                        findings.note(Layer::path, "readable", check_readable(*probe)) &&
                        findings.note(Layer::path, "roots", check_roots(*probe, address, policy));
    return passed ? std::move(probe) : std::nullopt;
}

std::optional<Probe> check_store_path(const Address& address, const Policy& policy, Findings& findings) {
    if (!check_address(address, findings)) {
        return std::nullopt;
    }
    Probe probe{.path = platform::resolved_path(address.path), .status = {}, .name_in_store = ""};
    const auto status = platform::status_of(probe.path);
    probe.exists = status.has_value();
    probe.status = status.value_or(probe.status);
    const bool passed = (!status || (findings.note(Layer::path, "directory", check_directory(probe)) &&
                                     findings.note(Layer::path, "readable", check_readable(probe)))) &&
                        findings.note(Layer::path, "roots", check_roots(probe, address, policy));
    return passed ? std::optional(std::move(probe)) : std::nullopt;
}

} // namespace maka::admission
