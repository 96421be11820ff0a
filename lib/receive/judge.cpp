#include "receive/judge.h"

#include "admission/operation_layer.h"
#include "git/base/layout.h"
#include "git/refs/ref_name.h"
#include "platform/base/text.h"

#include <algorithm>

namespace maka::receive {
namespace {

// The listed refs, with changes laid over them. Its cost follows the changes.
class RefOverlay {
public:
    explicit RefOverlay(const git::RefSnapshot& listed) : listed_(listed) {}

    [[nodiscard]] git::RefValue find(std::string_view name) const {
        const auto changed = changes_.find(name);
        return changed != changes_.end() ? changed->second : listed_.find(name);
    }

    // `name` must outlive this.
    void set(std::string_view name, const git::RefValue& value) {
        changes_.insert_or_assign(name, value);
        has_deletions_ = has_deletions_ || !value;
    }

    // Whether a ref of this name could not exist beside the others, as `a` cannot beside `a/b`.
    bool conflicts_with(std::string_view name) {
        for (std::size_t slash = name.find('/'); slash != std::string_view::npos;
             slash = name.find('/', slash + 1)) {
            if (const auto above = changes_.find(name.substr(0, slash));
                above != changes_.end() && above->second) {
                return true;
            }
        }
        const std::string directory = concat(name, "/");
        for (auto below = changes_.lower_bound(directory);
             below != changes_.end() && below->first.starts_with(directory); ++below) {
            if (below->second) {
                return true;
            }
        }
        return listed_.conflicts_with(name) && (!has_deletions_ || has_undeleted_rival(name, directory));
    }

private:
    bool has_undeleted_rival(std::string_view name, const std::string& directory) {
        for (std::size_t slash = name.find('/'); slash != std::string_view::npos;
             slash = name.find('/', slash + 1)) {
            if (find(name.substr(0, slash))) {
                return true;
            }
        }
        if (listed_names_.empty()) {
            listed_.for_each([&](const git::RefView& ref) { listed_names_.emplace_back(ref.name); });
        }
        for (auto below = std::ranges::lower_bound(listed_names_, directory);
             below != listed_names_.end() && below->starts_with(directory); ++below) {
            if (find(*below)) {
                return true;
            }
        }
        return false;
    }

    const git::RefSnapshot& listed_;
    std::map<std::string_view, git::RefValue> changes_;
    bool has_deletions_ = false;
    // Read only once a deletion may have freed a name.
    std::vector<std::string> listed_names_;
};

// A clone could not check such a name out.
bool is_too_long(std::string_view name) {
    constexpr std::size_t longest_part = 250;
    constexpr std::size_t longest_ref = 3000;
    const auto is_long_part = [](std::string_view part) { return part.size() > longest_part; };
    return name.size() > longest_ref ||
           (name.size() > longest_part && std::ranges::any_of(split(name, '/'), is_long_part));
}

std::optional<Outcome> broken_rule(const Rules& rules, const Update& update) {
    const bool is_branch = update.name.starts_with("refs/heads/");
    if (update.is_cut_off) {
        return Outcome::shallow_update;
    }
    if (update.to && (!is_ordinary_ref_name(update.name) ||
                      (rules.storage == RefStorage::table && is_too_long(update.name)))) {
        return Outcome::funny_name;
    }
    if (update.to && is_branch && !update.names_commit) {
        return Outcome::not_a_commit;
    }
    if (!update.to && is_branch && rules.denies_deletes) {
        return Outcome::deletion_prohibited;
    }
    if (!update.to && update.from && update.name == rules.head) {
        return Outcome::deletion_of_head;
    }
    if (update.action == admission::Action::force && is_branch && rules.denies_non_fast_forwards) {
        return Outcome::non_fast_forward;
    }
    return std::nullopt;
}

// All but name conflicts, which depend on the other refs of the push.
std::optional<RefResult> objection_to(const Update& update, const Rules& rules, const RefOverlay& refs) {
    if (auto refusal = check_granted(rules.grants, update.action, update.name, rules.repository)) {
        return RefResult::refused_by(std::move(*refusal));
    }
    if (const std::optional<Outcome> outcome = broken_rule(rules, update)) {
        return RefResult::of(*outcome);
    }
    return refs.find(update.name) != update.from ? std::optional(RefResult::of(Outcome::moved))
                                                 : std::nullopt;
}

Judgement judge_one(const Rules& rules, RefOverlay& refs, const Candidate& push) {
    Judgement judgement;
    std::vector<const Update*> passed;
    for (const Update& update : push.updates) {
        if (std::optional<RefResult> objection = objection_to(update, rules, refs)) {
            judgement.rejected.emplace(update.name, std::move(*objection));
        } else {
            passed.push_back(&update);
        }
    }
    const auto apply_deletions = [&] {
        for (const Update* update : passed) {
            if (!update->to) {
                refs.set(update->name, std::nullopt);
            }
        }
    };
    if (rules.storage == RefStorage::table) {
        apply_deletions();
    }
    // Of two new refs that conflict the first stays, as with git.
    std::erase_if(passed, [&](const Update* update) {
        const bool conflicts = !update->from && update->to && refs.conflicts_with(update->name);
        if (conflicts) {
            judgement.rejected.emplace(update->name, RefResult::of(Outcome::name_conflict));
        } else if (update->to) {
            refs.set(update->name, update->to);
        }
        return conflicts;
    });
    apply_deletions();

    const bool gives_up = push.atomicity == git::Atomicity::all_or_none && !judgement.rejected.empty();
    judgement.accepted.reserve(passed.size());
    for (const Update* update : passed) {
        if (gives_up || push.is_dry_run) {
            refs.set(update->name, update->from);
        }
        if (!gives_up) {
            judgement.accepted.push_back(*update);
        }
    }
    return judgement;
}

} // namespace

bool is_ordinary_ref_name(std::string_view name) {
    return std::ranges::count(name, '/') >= 2 && !git::is_per_worktree_ref(name);
}

std::vector<Judgement> judge(const Rules& rules, const git::RefSnapshot& refs,
                             std::span<const Candidate> batch) {
    RefOverlay overlay(refs);
    std::vector<Judgement> judgements;
    judgements.reserve(batch.size());
    for (const Candidate& push : batch) {
        judgements.push_back(judge_one(rules, overlay, push));
    }
    return judgements;
}

} // namespace maka::receive
