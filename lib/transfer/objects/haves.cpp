#include "transfer/objects/haves.h"

#include "git/refs/ref_reader.h"
#include "git/repo/config_files.h"
#include "git/repo/programs.h"
#include "platform/base/log.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#include <algorithm>
#include <utility>

namespace maka::transfer {
namespace {

void for_each_tip(const git::Repository& repository, const std::function<void(const git::ObjectId&)>& visit) {
    if (repository.has_file_refs) {
        git::RefReader(repository.layout, repository.hash)
            .snapshot_without_head()
            .for_each([&](const git::RefView& ref) { visit(ref.id); });
        return;
    }
    const auto listing = git::git_command(repository, {"for-each-ref", "--format=%(objectname)"});
    git::for_each_output_line(listing, [&](std::string_view line) {
        if (const auto id = git::ObjectId::parse(line, repository.hash)) {
            visit(*id);
        }
    });
}

// The repository that an alternate belongs to, if its refs prove anything.
std::optional<git::Repository> lender_of(const std::string& alternate) {
    const git::Layout layout = git::Layout::of(std::string(platform::parent_of(alternate)));
    if (layout.object_dir != alternate ||
        !platform::is_directory(platform::join(layout.common_dir, "refs"))) {
        return std::nullopt;
    }
    git::Repository lender(layout, git::read_remote_config(layout), git::Side::remote);
    return lender.is_incomplete() ? std::nullopt : std::optional(std::move(lender));
}

} // namespace

std::vector<git::ObjectId> tips_of(const git::Repository& repository) {
    git::IdSet found;
    const auto add = [&](const git::ObjectId& id) { found.insert(id); };
    for_each_tip(repository, add);
    for (const std::string& alternate : repository.alternates) {
        try {
            if (const auto lender = lender_of(alternate)) {
                for_each_tip(*lender, add);
            }
        } catch (const Error& error) {
            // Fewer tips only make a transfer larger.
            log::warning(concat("ignoring the refs of an alternate: ", error.what()));
        }
    }
    return {found.begin(), found.end()};
}

Haves::Haves(git::OpenRepository& destination, const std::vector<git::ObjectId>& likely_tips)
    : Haves(destination, likely_tips, [&destination] { return tips_of(destination.repository); }) {}

Haves::Haves(git::OpenRepository& destination, const std::vector<git::ObjectId>& likely_tips,
             std::function<std::vector<git::ObjectId>()> all_tips)
    : destination_(destination), all_tips_(std::move(all_tips)),
      reached_(likely_tips.begin(), likely_tips.end()) {}

const std::vector<git::ObjectId>& Haves::tips() {
    if (!tips_) {
        tips_ = all_tips_();
        reached_.insert(tips_->begin(), tips_->end());
    }
    return *tips_;
}

void Haves::enqueue(const git::ObjectId& id) {
    reached_.insert(id);
    if (const git::Commit* commit = enqueued_.insert(id).second ? destination_.history.find(id) : nullptr) {
        queue_.push({commit, id});
        // Its parents count as reached at once, since a commit dated too early may never reach the front.
        reached_.insert(commit->parents.begin(), commit->parents.end());
    }
}

bool Haves::contains(const git::ObjectId& id) {
    if ((tips_ && is_empty()) || !destination_.objects.seems_to_have(id)) {
        return false;
    }
    if (!reached_.contains(id)) {
        tips();
    }
    if (reached_.contains(id)) {
        return true;
    }
    if (destination_.objects.type_of(id) != git::ObjectType::commit) {
        return false;
    }
    if (!std::exchange(walk_has_begun_, true)) {
        for (const git::ObjectId& tip : tips()) {
            enqueue(destination_.objects.peel(tip).value_or(tip));
        }
    }
    const git::Commit* sought = destination_.history.find(id);
    while (sought != nullptr && !reached_.contains(id) && !queue_.empty() &&
           queue_.top().commit->time >= sought->time) {
        step();
    }
    if (sought != nullptr && !reached_.contains(id)) {
        denied_.push_back(id);
        oldest_denied_ = std::min<std::int64_t>(oldest_denied_, sought->time);
    }
    return reached_.contains(id);
}

void Haves::step() {
    const git::Commit* newest = queue_.top().commit;
    queue_.pop();
    enqueue_parents(*newest);
}

void Haves::enqueue_parents(const git::Commit& commit) {
    for (const git::ObjectId& parent : commit.parents) {
        enqueue(parent);
    }
}

bool Haves::revise() {
    constexpr int slop = 5;
    // A backdated line may be anywhere in the queue, so follow each a little way, if enough is at stake.
    constexpr std::size_t lines_per_denial = 16;
    for (int round = 0; round < slop && queue_.size() <= lines_per_denial * denied_.size(); ++round) {
        for (auto lines = std::exchange(queue_, {}); !lines.empty(); lines.pop()) {
            enqueue_parents(*lines.top().commit);
        }
    }
    // As git's own walk does, go a few commits further than the dates call for.
    for (int left = slop; !denied_.empty() && !queue_.empty() && left > 0; step()) {
        left = queue_.top().commit->time >= oldest_denied_ ? slop : left - 1;
    }
    return std::erase_if(denied_, [&](const git::ObjectId& id) { return reached_.contains(id); }) > 0;
}

} // namespace maka::transfer
