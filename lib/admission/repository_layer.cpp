#include "admission/repository_layer.h"

#include "admission/path_layer.h"
#include "git/refs/ref_reader.h"
#include "git/repo/config_files.h"
#include "git/repo/settings.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

namespace maka::admission {
namespace {

using platform::join;
using MaybeRefusal = std::optional<Refusal>;

Refusal unsafe_owner(std::string_view path, unsigned owner, std::string_view danger,
                     std::string_view directory) {
    return {Layer::repository, Reason::unsafe_owner,
            concat(quote(path), " belongs to user ", owner, ", ", danger),
            concat("if you trust that user, run: git config --global --add safe.directory ",
                   shell_quote(directory))};
}

// A push to a replica would go round the store's protocol, and a fetch might get stale refs.
MaybeRefusal check_not_replica(const git::Repository& repository) {
    if (repository.config.own().find(setting::replica.name) == nullptr) {
        return std::nullopt;
    }
    return Refusal{Layer::repository, Reason::not_a_repository,
                   concat(quote(repository.layout.git_dir), " is a replica, which only its store may use"),
                   "name the store's directory and the repository: maka::<store>/<repo>"};
}

MaybeRefusal check_owner(const Probe& probe, const Policy& policy) {
    const git::Layout& layout = probe.layout;
    for (const std::string* path : {&probe.path, &layout.git_dir, &layout.common_dir}) {
        const unsigned owner = *path == probe.path ? probe.status.owner
                                                   : platform::status_of(*path).value_or(probe.status).owner;
        if (!policy.trusts(owner, layout.git_dir) && !policy.trusts(owner, probe.path)) {
            return unsafe_owner(*path, owner, "whose hooks would run as you", layout.git_dir);
        }
    }
    return std::nullopt;
}

MaybeRefusal check_parts_confined(const git::Layout& layout, const Address& address, const Policy& policy) {
    if (!policy.roots.are_set() && address.alias_directory.empty()) {
        return std::nullopt;
    }
    for (const std::string& part : {layout.git_dir, layout.common_dir, layout.object_dir,
                                    join(layout.object_dir, "pack"), join(layout.common_dir, "refs")}) {
        const auto real = platform::real_path_of(part);
        if (auto refusal = real ? check_confined(Layer::repository, *real, policy, address.alias_directory)
                                : std::nullopt) {
            return refusal;
        }
    }
    for (const std::string& alternate : git::read_alternates(layout.object_dir)) {
        if (auto refusal = check_confined(Layer::repository, alternate, policy, "")) {
            return refusal;
        }
    }
    return std::nullopt;
}

// A config that cannot be read might have held `maka.accept`.
MaybeRefusal check_config_readable(const git::Layout& layout) {
    const std::string path = join(layout.common_dir, "config");
    const std::error_code error = platform::check_access(path, platform::Access::read);
    return error && !platform::is_absent(error) ? MaybeRefusal(unreadable(Layer::repository, path, error))
                                                : std::nullopt;
}

// Records the checks that the probe made, up to the one that failed.
bool note_parts(const Probe& probe, Findings& findings) {
    const auto defect_if = [&](bool applies) { return applies ? probe.defect : std::nullopt; };
    const bool in_head = probe.defect && probe.defect->reason == Reason::head_invalid;
    const bool in_objects = probe.defect && probe.defect->reason == Reason::objects_missing;
    return findings.note(Layer::repository, "layout", defect_if(!in_head && !in_objects)) &&
           findings.note(Layer::repository, "head", defect_if(in_head)) &&
           findings.note(Layer::repository, "objects", defect_if(in_objects));
}

} // namespace

std::optional<git::Repository> check_repository(const Probe& probe, const Address& address,
                                                const Policy& policy, Findings& findings) {
    // The config is read last: until then nothing says that it can be trusted.
    if (!note_parts(probe, findings) ||
        !findings.note(Layer::repository, "owner", check_owner(probe, policy)) ||
        !findings.note(Layer::repository, "roots", check_parts_confined(probe.layout, address, policy)) ||
        !findings.note(Layer::repository, "config", check_config_readable(probe.layout))) {
        return std::nullopt;
    }
    git::Repository repository(probe.layout, git::read_remote_config(probe.layout), git::Side::remote);
    repository.passed_variables = policy.passed_variables;
    if (repository.has_file_refs && !git::parse_ref_file(probe.head, repository.hash)) {
        findings.note(Layer::repository, "head-format", invalid_head(probe.layout));
        return std::nullopt;
    }
    if (auto refusal = check_not_replica(repository)) {
        findings.note(Layer::repository, "replica", std::move(refusal));
        return std::nullopt;
    }
    return repository;
}

MaybeRefusal check_store_owner(const Probe& store, const Policy& policy) {
    const unsigned owner = store.status.owner;
    return policy.trusts(owner, store.path)
               ? MaybeRefusal()
               : unsafe_owner(store.path, owner, "who chooses where you would write", store.path);
}

} // namespace maka::admission
