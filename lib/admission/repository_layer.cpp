#include "admission/repository_layer.h"

#include "admission/path_layer.h"
#include "git/config_files.h"
#include "git/ref_reader.h"
#include "platform/path.h"
#include "platform/text.h"

namespace maka::admission {
namespace {

using platform::join;
using MaybeRefusal = std::optional<Refusal>;

MaybeRefusal check_owner(const Probe& probe, const Policy& policy) {
    const git::Layout& layout = probe.layout;
    for (const std::string* path : {&probe.path, &layout.git_dir, &layout.common_dir}) {
        const unsigned owner = *path == probe.path ? probe.status.owner
                                                   : platform::status_of(*path).value_or(probe.status).owner;
        if (!policy.trusts(owner, layout.git_dir) && !policy.trusts(owner, probe.path)) {
            return Refusal{Layer::repository, Reason::unsafe_owner,
                           concat(quote(*path), " belongs to user ", owner, ", whose hooks would run as you"),
                           concat("if you trust that user, run: git config --global --add safe.directory ",
                                  shell_quote(layout.git_dir))};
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
    return repository;
}

} // namespace maka::admission
