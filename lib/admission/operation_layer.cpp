#include "admission/operation_layer.h"

#include "admission/repository_probe.h"
#include "git/refs/ref_name.h"
#include "git/repo/settings.h"
#include "git/repo/worktrees.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#include <algorithm>
#include <set>

namespace maka::admission {
namespace {

using platform::join;
using MaybeRefusal = std::optional<Refusal>;

Refusal not_granted(const GrantList& source, std::string_view what, std::string_view where) {
    return {Layer::operation, Reason::not_granted,
            concat(source.source(), " does not allow ", what, " in ", quote(where)),
            "keep to what is granted, or ask whoever set that grant"};
}

// A directory that does not exist yet will be made in the nearest one that does.
MaybeRefusal check_writable(std::string directory) {
    std::error_code error = platform::check_access(directory + "/", platform::Access::change_directory);
    while (platform::is_absent(error) || error == std::errc::filename_too_long) {
        directory = std::string(platform::parent_of(directory));
        error = platform::check_access(directory + "/", platform::Access::change_directory);
    }
    if (!error) {
        return std::nullopt;
    }
    return Refusal{Layer::operation, Reason::not_writable,
                   concat("cannot write to ", quote(directory), ": ", error.message()),
                   "check its permissions and how it is mounted; several users need 'git init --shared'"};
}

class PushChecks {
public:
    PushChecks(const git::Repository& repository, const Grants& grants, const std::vector<RefAction>& actions)
        : repository_(repository), grants_(grants) {
        const bool updates_work_tree =
            to_lower(repository.config.text("receive.denyCurrentBranch").value_or("")) == "updateinstead";
        const auto worktrees = updates_work_tree ? git::read_worktrees(repository) : git::Worktrees();
        const std::string prefix = git::namespace_prefix();
        const git::SymbolicRefs symbolic_refs(repository);
        for (const RefAction& action : actions) {
            Subject& subject = subjects_.emplace_back(Subject{&action});
            if (!action.ref.empty()) {
                subject.name = prefix + action.ref;
                subject.target = symbolic_refs.final_name(subject.name);
            }
            subject.may_be_checked_out = worktrees.has_unknown && subject.target.starts_with("refs/heads/");
            if (const git::Worktree* worktree = worktrees.using_ref(subject.target)) {
                subject.index_home = worktree->git_dir;
            } else if (action.action == Action::index) {
                subject.index_home = repository.layout.git_dir;
            }
        }
    }

    void run(Findings& findings) {
        each("granted", &PushChecks::granted, findings);
        each("writable", &PushChecks::writable, findings);
        each("locks", &PushChecks::unlocked, findings);
    }

private:
    struct Subject {
        const RefAction* action;
        // The ref's name as it is stored, after following any symbolic refs.
        std::string name = {};
        std::string target = {};
        // The git directory of a work tree that the push would update.
        std::string index_home = {};
        // A work tree that could not be read may have the ref checked out.
        bool may_be_checked_out = false;
    };

    void each(std::string_view name, MaybeRefusal (PushChecks::*check)(const Subject&), Findings& findings) {
        if (subjects_.empty()) {
            return;
        }
        const auto refused = std::erase_if(subjects_, [&](const Subject& subject) {
            MaybeRefusal refusal = (this->*check)(subject);
            return refusal && (findings.refused_refs.emplace(subject.action->ref, std::move(*refusal)), true);
        });
        findings.checks.push_back({Layer::operation, name, refused == 0});
    }

    MaybeRefusal granted(const Subject& subject) {
        const std::string& where = repository_.layout.git_dir;
        MaybeRefusal refusal = check_granted(grants_, subject.action->action, subject.target, where);
        return refusal || (subject.index_home.empty() && !subject.may_be_checked_out)
                   ? refusal
                   : check_granted(grants_, Action::index, subject.target, where);
    }

    MaybeRefusal writable(const Subject& subject) {
        const git::Layout& layout = repository_.layout;
        const std::string ref_directory = !repository_.has_file_refs ? "reftable"
                                          : subject.target.empty()
                                              ? "refs/heads"
                                              : std::string(platform::parent_of(subject.target));
        for (const std::string& directory :
             {subject.action->action == Action::remove ? layout.common_dir : layout.object_dir,
              join(layout.common_dir, ref_directory), subject.index_home}) {
            if (directory.empty() || writable_directories_.contains(directory)) {
                continue;
            }
            if (auto refusal = check_writable(directory)) {
                return refusal;
            }
            writable_directories_.insert(directory);
        }
        return std::nullopt;
    }

    MaybeRefusal unlocked(const Subject& subject) {
        const git::Layout& layout = repository_.layout;
        MaybeRefusal refusal;
        const auto need = [&](Reason reason, const std::string& home, std::string_view file) {
            if (const std::string path = concat(home, "/", file, ".lock");
                !refusal && platform::exists(path)) {
                refusal = locked_out(reason, path, layout.git_dir);
            }
        };
        if (!repository_.has_file_refs) {
            need(Reason::ref_locked, layout.common_dir, "reftable/tables.list");
        } else {
            if (subject.action->action == Action::remove) {
                need(Reason::packed_refs_locked, layout.common_dir, "packed-refs");
            }
            if (!subject.name.empty()) {
                need(Reason::ref_locked, layout.home_of_ref(subject.name), subject.name);
            }
            if (subject.target != subject.name) {
                need(Reason::ref_locked, layout.home_of_ref(subject.target), subject.target);
            }
        }
        if (!subject.index_home.empty()) {
            need(Reason::index_locked, subject.index_home, "index");
        }
        return refusal;
    }

    const git::Repository& repository_;
    const Grants& grants_;
    std::vector<Subject> subjects_;
    std::set<std::string> writable_directories_;
};

MaybeRefusal check_destination(const git::Layout& layout) {
    MaybeRefusal refusal = check_directories(layout);
    return refusal ? refusal : check_writable(layout.object_dir);
}

Grants grants_for(const Operation& operation, const Policy& policy) {
    Grants grants = policy.grants;
    grants.add(operation.grants);
    return grants;
}

void check_reading(const Grants& grants, const Operation& operation, std::string_view where,
                   Findings& findings) {
    if (operation.purpose == Purpose::list_for_push) {
        findings.note(Layer::operation, "granted", check_anything_granted(grants, where));
    } else if (findings.note(Layer::operation, "granted", check_granted(grants, Action::read, "", where)) &&
               operation.destination) {
        findings.note(Layer::operation, "local-repository", check_destination(*operation.destination));
    }
}

} // namespace

MaybeRefusal check_granted(const Grants& grants, Action action, std::string_view ref,
                           std::string_view where) {
    const GrantList* source = grants.denier(action, ref);
    if (source == nullptr) {
        return std::nullopt;
    }
    return not_granted(*source, concat(quote(name_of(action)), ref.empty() ? "" : concat(" on ", quote(ref))),
                       where);
}

void check_operation(const git::Repository& repository, const Operation& operation, const Policy& policy,
                     Findings& findings) {
    Grants grants = grants_for(operation, policy);
    grants.add(repository.config.own(), setting::accept.name, "the remote's");
    if (operation.purpose == Purpose::push) {
        PushChecks(repository, grants, operation.refs).run(findings);
    } else {
        check_reading(grants, operation, repository.layout.git_dir, findings);
    }
}

void check_store_operation(const std::string& store, const Operation& operation, const Policy& policy,
                           Findings& findings) {
    const Grants grants = grants_for(operation, policy);
    if (operation.purpose != Purpose::push) {
        return check_reading(grants, operation, store, findings);
    }
    for (const auto& [ref, action] : operation.refs) {
        const std::string_view needed = operation.extent == Extent::store ? every_ref : ref;
        if (auto refusal = check_granted(grants, action, needed, store)) {
            findings.refused_refs.emplace(ref, std::move(*refusal));
        }
    }
    findings.checks.push_back({Layer::operation, "granted", findings.refused_refs.empty()});
}

MaybeRefusal check_anything_granted(const Grants& grants, std::string_view where) {
    const GrantList* source = grants.empty_source();
    return source == nullptr ? MaybeRefusal() : not_granted(*source, "anything", where);
}

} // namespace maka::admission
