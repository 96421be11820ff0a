#include "transfer/push/push_route.h"

#include "git/refs/ref_reader.h"
#include "git/repo/worktrees.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

namespace maka::transfer {
namespace {

using receive::Outcome;
using receive::Update;

// Finds the refs that only `git receive-pack` knows how to change. The repository keeps its refs in files.
class SpecialRefs {
public:
    explicit SpecialRefs(const git::Repository& remote)
        : remote_(remote), refs_(remote.layout, remote.hash), head_(refs_.branch_of_head()),
          worktrees_(git::read_worktrees(remote)) {}

    [[nodiscard]] const std::string& head() const { return head_; }

    // The end of a sentence about the ref, if it is special.
    [[nodiscard]] std::optional<std::string_view> concern_about(const Update& update) const {
        const std::string& name = update.name;
        if (!receive::is_ordinary_ref_name(name)) {
            return "is not an ordinary ref";
        }
        if (refs_.final_name(name) != name) {
            return "is a symbolic ref";
        }
        if (worktrees_.using_ref(name) != nullptr) {
            return "is checked out";
        }
        if (name.starts_with("refs/heads/") && worktrees_.has_unknown) {
            return "may be checked out in a worktree that cannot be read";
        }
        if (!update.to && !update.from) {
            return "does not exist";
        }
        if (!update.to && platform::read_symlink(platform::join(remote_.layout.common_dir, "packed-refs"))) {
            return "may lie in a 'packed-refs' that is a symlink";
        }
        return std::nullopt;
    }

private:
    const git::Repository& remote_;
    git::RefReader refs_;
    std::string head_;
    git::Worktrees worktrees_;
};

// The end of a sentence about a ref that breaks one of git's own rules.
std::optional<std::string_view> concern_in(Outcome rejection) {
    switch (rejection) {
    case Outcome::funny_name:
        return "is not an ordinary ref";
    case Outcome::name_conflict:
        return "conflicts with another ref's name";
    case Outcome::not_a_commit:
        return "would not name a commit";
    case Outcome::non_fast_forward:
        return "may only fast-forward";
    case Outcome::deletion_prohibited:
    case Outcome::deletion_of_head:
        return "may not be deleted";
    default:
        return std::nullopt;
    }
}

HandOverReason reason_in_request(const git::Repository& remote, const PushToRoute& push) {
    const receive::PushOptions& options = push.options;
    if (!options.push_options.empty()) {
        return "the push has options";
    }
    if (options.signing == receive::Signing::yes ||
        (options.signing == receive::Signing::if_asked && remote.config.text("receive.certNonceSeed"))) {
        return "the push is signed";
    }
    if (HandOverReason reason =
            reason_to_hand_over_transfer(remote, &push.objects.repository, Direction::push)) {
        return reason;
    }
    return options.custom_service ? "the user chose the receive-pack program" : HandOverReason();
}

// It also notes which branches would not name a commit.
HandOverReason reason_in_refs(const git::Repository& remote, std::optional<SpecialRefs>& special,
                              PushToRoute& push) {
    try {
        const SpecialRefs& refs = special ? *special : special.emplace(remote);
        for (Update& update : push.candidate.updates) {
            if (const auto concern = refs.concern_about(update)) {
                return concat(quote(update.name), " ", *concern);
            }
            if (update.to && update.name.starts_with("refs/heads/")) {
                update.names_commit =
                    push.objects.objects.type_of(*update.to).value_or(git::ObjectType::commit) ==
                    git::ObjectType::commit;
            }
        }
    } catch (const Error& error) {
        if (!is_a_matter_for_git(push.objects.repository, error)) {
            throw;
        }
        return error.what();
    }
    return std::nullopt;
}

} // namespace

std::vector<RoutedPush> route_pushes(const git::Repository& remote, const git::RefSnapshot& listed,
                                     std::vector<PushToRoute> pushes) {
    std::vector<RoutedPush> routed(pushes.size());
    std::vector<receive::Candidate> candidates;
    std::optional<SpecialRefs> special;
    for (std::size_t index = 0; index < pushes.size(); ++index) {
        if (HandOverReason& reason = routed[index].hand_over; !pushes[index].candidate.updates.empty()) {
            reason = reason_in_request(remote, pushes[index]);
            reason = reason ? reason : reason_in_refs(remote, special, pushes[index]);
        }
        candidates.push_back(std::move(pushes[index].candidate));
    }

    receive::Rules rules{remote.layout.git_dir, receive::RefStorage::files};
    // Otherwise every push goes to git, and the settings may be such that only git can read them.
    if (special) {
        rules.head = special->head();
        rules.denies_deletes = remote.config.boolean("receive.denyDeletes") == true;
        rules.denies_non_fast_forwards = remote.config.boolean("receive.denyNonFastForwards") == true;
    }
    std::vector<receive::Judgement> judgements = judge(rules, listed, candidates);
    for (std::size_t index = 0; index < routed.size(); ++index) {
        for (auto& [ref, result] : judgements[index].rejected) {
            if (const auto concern = concern_in(result.outcome); !concern) {
                routed[index].rejected.emplace(ref, std::move(result));
            } else if (!routed[index].hand_over) {
                routed[index].hand_over = concat(quote(ref), " ", *concern);
            }
        }
    }
    return routed;
}

} // namespace maka::transfer
