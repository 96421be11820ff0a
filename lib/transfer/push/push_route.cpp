#include "transfer/push/push_route.h"

#include "git/refs/ref_reader.h"
#include "git/repo/worktrees.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

namespace maka::transfer {

using receive::Outcome;
using receive::Update;

// Finds the refs that only `git receive-pack` knows how to change. The repository keeps its refs in files.
class PushRouter::SpecialRefs {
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

namespace {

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

HandOverReason reason_in_request(const git::Repository& remote, const git::Repository& source,
                                 const receive::PushOptions& options) {
    if (!options.push_options.empty()) {
        return "the push has options";
    }
    if (options.signing == receive::Signing::yes ||
        (options.signing == receive::Signing::if_asked && remote.config.text("receive.certNonceSeed"))) {
        return "the push is signed";
    }
    if (HandOverReason reason = reason_to_hand_over_transfer(remote, &source, Direction::push)) {
        return reason;
    }
    return options.custom_service ? "the user chose the receive-pack program" : HandOverReason();
}

} // namespace

PushRouter::PushRouter(const git::Repository& remote) : remote_(remote) {}
PushRouter::~PushRouter() = default;

// It also notes which branches would not name a commit.
HandOverReason PushRouter::reason_in_refs(std::vector<Update>& updates, git::OpenRepository& objects) {
    try {
        if (!special_) {
            special_ = std::make_unique<SpecialRefs>(remote_);
        }
        for (Update& update : updates) {
            if (const auto concern = special_->concern_about(update)) {
                return concat(quote(update.name), " ", *concern);
            }
            if (update.to && update.name.starts_with("refs/heads/")) {
                update.names_commit = objects.objects.type_of(*update.to).value_or(git::ObjectType::commit) ==
                                      git::ObjectType::commit;
            }
        }
    } catch (const Error& error) {
        if (!is_a_matter_for_git(objects.repository, error)) {
            throw;
        }
        return error.what();
    }
    return std::nullopt;
}

void PushRouter::add(receive::Candidate candidate, git::OpenRepository& objects,
                     const receive::PushOptions& options) {
    HandOverReason reason = reason_in_request(remote_, objects.repository, options);
    reasons_.push_back(reason ? std::move(reason) : reason_in_refs(candidate.updates, objects));
    candidates_.push_back(std::move(candidate));
}

std::vector<RoutedPush> PushRouter::route(const git::RefSnapshot& listed) const {
    receive::Rules rules{remote_.layout.git_dir, receive::RefStorage::files};
    // Otherwise every push goes to git, and the settings may be such that only git can read them.
    if (special_) {
        rules.head = special_->head();
        rules.denies_deletes = remote_.config.boolean("receive.denyDeletes") == true;
        rules.denies_non_fast_forwards = remote_.config.boolean("receive.denyNonFastForwards") == true;
    }
    std::vector<receive::Judgement> judgements = judge(rules, listed, candidates_);
    std::vector<RoutedPush> routed(judgements.size());
    for (std::size_t index = 0; index < routed.size(); ++index) {
        routed[index].hand_over = reasons_[index];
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
