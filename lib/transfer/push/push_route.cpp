#include "transfer/push/hand_over.h"

#include "git/repo/worktrees.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#include <algorithm>
#include <set>

namespace maka::transfer {
namespace {

// The rules of `receive-pack` and of git's ref store, as far as knowing when one of them applies.
class ReceiveRules {
public:
    ReceiveRules(const git::Repository& remote, const git::RefSnapshot& listed,
                 const std::vector<RefUpdate>& updates)
        : remote_(remote), listed_(listed), refs_(remote.layout, remote.hash), head_(refs_.branch_of_head()),
          worktrees_(git::read_worktrees(remote)) {
        for (const RefUpdate& update : updates) {
            pushed_names_.insert(update.name);
        }
    }

    // Empty if none applies.
    std::string_view concern_about(const RefUpdate& update, git::ObjectDatabase& objects) const {
        const std::string& name = update.name;
        const bool is_branch = name.starts_with("refs/heads/");
        if (std::ranges::count(name, '/') < 2 || git::is_per_worktree_ref(name)) {
            return "is not an ordinary ref";
        }
        if (refs_.final_name(name) != name) {
            return "is a symbolic ref";
        }
        if (worktrees_.using_ref(name) != nullptr) {
            return "is checked out";
        }
        if (is_branch && worktrees_.has_unknown) {
            return "may be checked out in a worktree that cannot be read";
        }
        if (!update.to) {
            return concern_about_deleting(update, is_branch);
        }
        if (!update.from && (listed_.conflicts_with(name) || has_pushed_parent(name))) {
            return "conflicts with another ref's name";
        }
        if (is_branch && update.action == admission::Action::force && is_set("receive.denyNonFastForwards")) {
            return "may only fast-forward";
        }
        const auto type = is_branch ? objects.type_of(*update.to) : std::nullopt;
        return type && type != git::ObjectType::commit ? "would not name a commit" : "";
    }

private:
    [[nodiscard]] std::string_view concern_about_deleting(const RefUpdate& update, bool is_branch) const {
        if (!update.from) {
            return "does not exist";
        }
        if (update.name == head_ || (is_branch && is_set("receive.denyDeletes"))) {
            return "may not be deleted";
        }
        const bool is_linked =
            platform::read_symlink(platform::join(remote_.layout.common_dir, "packed-refs")).has_value();
        return is_linked ? "may lie in a 'packed-refs' that is a symlink" : "";
    }

    [[nodiscard]] bool is_set(std::string_view key) const { return remote_.config.boolean(key) == true; }

    [[nodiscard]] bool has_pushed_parent(std::string_view name) const {
        while (name != "." && !pushed_names_.contains(platform::parent_of(name))) {
            name = platform::parent_of(name);
        }
        return name != ".";
    }

    const git::Repository& remote_;
    const git::RefSnapshot& listed_;
    git::RefReader refs_;
    std::string head_;
    git::Worktrees worktrees_;
    std::set<std::string_view> pushed_names_;
};

} // namespace

HandOverReason reason_to_hand_over_push(const git::Repository& remote, const git::RefSnapshot& listed,
                                        git::OpenRepository& local, const std::vector<RefUpdate>& updates,
                                        const PushOptions& options) {
    if (!options.push_options.empty()) {
        return "the push has options";
    }
    if (options.signing == Signing::yes ||
        (options.signing == Signing::if_asked && remote.config.text("receive.certNonceSeed"))) {
        return "the push is signed";
    }
    if (HandOverReason reason = reason_to_hand_over_transfer(remote, &local.repository, Direction::push)) {
        return reason;
    }
    const ReceiveRules rules(remote, listed, updates);
    for (const RefUpdate& update : updates) {
        if (const std::string_view concern = rules.concern_about(update, local.objects); !concern.empty()) {
            return concat(quote(update.name), " ", concern);
        }
    }
    return options.custom_service.empty() ? HandOverReason() : "the user chose the receive-pack program";
}

} // namespace maka::transfer
