#include "helper/unreadable_refs.h"

#include "git/refs/ref_name.h"
#include "git/refs/ref_reader.h"
#include "git/repo/programs.h"
#include "helper/calling_git.h"
#include "helper/refspecs.h"
#include "platform/base/text.h"

#include <algorithm>
#include <array>

namespace maka::helper {
namespace {

using transfer::Direction;
using Unreadable = git::UnreadableRef::Kind;

bool is_known_reader() {
    constexpr std::array commands = {"clone", "fetch", "ls-remote", "remote"};
    return std::ranges::any_of(commands,
                               [](const char* command) { return arguments_of_git(command).has_value(); });
}

// The unreadable refs that `local` has a copy of.
void add_copied(const git::UnreadableRefs& unreadable, const git::Repository& local,
                std::string_view remote_name, std::set<std::string>& names) {
    const Refspecs refspecs(local.config, remote_name, Direction::fetch);
    const auto listing = git::git_command(local, {"for-each-ref", "--format=%(refname)"});
    git::for_each_output_line(listing, [&](std::string_view copy) {
        for (std::string& source : refspecs.sources_of(copy)) {
            if (git::is_valid_full_ref_name(source) && find_unreadable(unreadable, source) != nullptr) {
                names.insert(std::move(source));
            }
        }
    });
}

// The local refs that a push depends on. Only a deletion that nobody asked for by name reads them all.
class LocalFaults {
public:
    LocalFaults(const git::Repository& local, std::string_view remote_name)
        : local_(local), remote_name_(remote_name), reader_(local.layout, local.hash) {}

    std::optional<Error> of(const PushRequest& request, const git::RefSnapshot& listed) {
        if (!local_.has_file_refs) {
            return std::nullopt;
        }
        if (!request.source.empty()) {
            return git::is_valid_full_ref_name(request.source) ? reader_.why_unreadable(request.source)
                                                               : std::nullopt;
        }
        const Refspecs& refspecs =
            refspecs_ ? *refspecs_ : refspecs_.emplace(local_.config, remote_name_, Direction::push);
        if (refspecs.deletes(request.ref)) {
            return std::nullopt;
        }
        const git::RefSnapshot& refs = refs_ ? *refs_ : refs_.emplace(reader_.snapshot_without_head());
        if (refs.unreadable().empty()) {
            return std::nullopt;
        }
        for (const std::string& source : refspecs.sources_of(request.ref)) {
            const git::UnreadableRef* unreadable = find_unreadable(refs.unreadable(), source);
            if (unreadable != nullptr &&
                (unreadable->kind != Unreadable::stray || listed.find(request.ref))) {
                return unreadable->error;
            }
        }
        return std::nullopt;
    }

private:
    const git::Repository& local_;
    std::string_view remote_name_;
    git::RefReader reader_;
    std::optional<Refspecs> refspecs_;
    std::optional<git::RefSnapshot> refs_;
};

} // namespace

bool may_prune(const git::Repository* local) {
    if (local == nullptr) {
        return false;
    }
    const auto asks_for_it = [](const git::ConfigEntry& entry) {
        return (entry.key == "fetch.prune" || glob_matches("remote.*.prune", entry.key)) &&
               git::parse_boolean(entry.value) != false;
    };
    return !is_known_reader() || arguments_of_git("remote") || git_has_option("fetch", "--prune", 'p') ||
           (arguments_of_git("fetch") && std::ranges::any_of(local->config.entries(), asks_for_it));
}

void expect_safe_to_list(const git::UnreadableRefs& unreadable) {
    for (const auto& [name, ref] : unreadable) {
        const bool is_plainly_broken =
            ref.kind == Unreadable::broken && ref.error.fault() == Fault::damaged_ref;
        const bool hides_names = ref.kind == Unreadable::directory;
        // A clone that is not shown HEAD takes the remote for one without a default branch.
        const bool clone_needs_it = name == "HEAD" && arguments_of_git("clone") &&
                                    !git_has_option("clone", "--branch", 'b') &&
                                    !git_has_option("clone", "--revision");
        if (clone_needs_it || (!is_known_reader() && ref.kind != Unreadable::stray && !is_plainly_broken) ||
            (hides_names && git_has_option("ls-remote", "--exit-code"))) {
            throw Error(ref.error);
        }
    }
}

std::set<std::string> names_to_list_as_broken(const git::UnreadableRefs& unreadable, Direction direction,
                                              const git::Repository* local, std::string_view remote_name) {
    const bool prunes = !unreadable.empty() && direction == Direction::fetch && may_prune(local);
    std::set<std::string> names;
    for (const auto& [name, ref] : unreadable) {
        if (prunes && ref.kind != Unreadable::stray && git_has_option("fetch", "--stdin")) {
            throw Error(ref.error); // Its refspecs are hidden, so any local ref may be a copy.
        }
        if (ref.kind != Unreadable::directory && ref.loses_a_value()) {
            names.insert(name);
        } else if (ref.kind == Unreadable::directory && !arguments_of_git("ls-remote")) {
            // It stands for the unknown names, so that a pattern which covers them fails.
            names.insert(name + "/(unreadable)");
        }
    }
    if (prunes) {
        add_copied(unreadable, *local, remote_name, names);
    }
    return names;
}

std::map<std::string, Error> faults_of(const std::vector<PushRequest>& requests,
                                       const git::RefSnapshot& listed, const git::Repository& local,
                                       std::string_view remote_name) {
    std::map<std::string, Error> faults;
    LocalFaults local_faults(local, remote_name);
    for (const PushRequest& request : requests) {
        if (const git::UnreadableRef* unreadable = find_unreadable(listed.unreadable(), request.ref)) {
            faults.emplace(request.ref, unreadable->error);
        } else if (const std::optional<Error> fault = local_faults.of(request, listed)) {
            faults.emplace(request.ref, *fault);
        }
    }
    return faults;
}

} // namespace maka::helper
