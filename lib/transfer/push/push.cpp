#include "transfer/push/push.h"

#include "git/ref_update/case_twins.h"
#include "git/refs/ref_name.h"
#include "platform/base/text.h"
#include "transfer/fetch/ref_check.h"
#include "transfer/push/direct_push.h"
#include "transfer/push/hand_over.h"
#include "transfer/push/maintenance.h"
#include "transfer/push/push_route.h"

#include <deque>

namespace maka::transfer {
namespace {

using receive::StagedPush;

// For both routes, since git itself would let one overwrite the other.
void refuse_twins(const git::Repository& remote, StagedPush& push) {
    const std::string prefix = git::namespace_prefix();
    std::vector<receive::Update> updates = push.pending();
    std::vector<const git::RefChange*> changes;
    changes.reserve(updates.size());
    for (receive::Update& update : updates) {
        update.name.insert(0, prefix);
        changes.push_back(&update);
    }
    git::RefReader reader(remote.layout, remote.hash);
    const auto probing = push.options().dry_run ? git::Probing::forbidden : git::Probing::allowed;
    for (const auto& [name, twin] : git::find_twins(remote.layout, reader, changes, probing).by_name) {
        push.settle(name.substr(prefix.size()),
                    {receive::Outcome::name_conflict,
                     concat("refname conflict: its filesystem confuses it with ", quote(twin))});
    }
}

class PlainBatch final : public receive::JudgedBatch {
public:
    PlainBatch(std::vector<receive::AdmittedPush> batch, const Listing& listing) : listed_(listing.refs) {
        for (receive::AdmittedPush& admitted : batch) {
            expect_same_repository(listing, entries_.emplace_back(std::move(admitted)).remote.repository);
        }
        // The last admission has read the repository's settings last.
        PushRouter router(entries_.back().remote.repository);
        std::vector<Entry*> added;
        for (Entry& entry : entries_) {
            StagedPush& push = entry.push;
            push.run_step([&] {
                const git::Repository& remote = entry.remote.repository;
                expect_same_hash(remote, push.objects().repository);
                if (remote.has_file_refs) {
                    refuse_twins(remote, push);
                }
                if (push.has_pending()) {
                    router.add(push.candidate(), push.objects(), push.options());
                    added.push_back(&entry);
                }
            });
        }
        std::vector<RoutedPush> routed = router.route(listed_);
        for (std::size_t index = 0; index < routed.size(); ++index) {
            added[index]->hand_over = std::move(routed[index].hand_over);
            for (auto& [ref, result] : routed[index].rejected) {
                added[index]->push.settle(ref, std::move(result));
            }
        }
    }

    void commit() override {
        for (Entry& entry : entries_) {
            if (entry.push.has_pending()) {
                entry.push.run_step([&] { commit_one(entry); });
            }
        }
    }

private:
    struct Entry {
        explicit Entry(receive::AdmittedPush admitted)
            : push(admitted.push), remote(std::move(admitted.ticket).redeem(admission::Purpose::push)),
              backoff(std::move(admitted.backoff)) {}

        StagedPush& push;
        git::OpenRepository remote;
        admission::Backoff backoff;
        HandOverReason hand_over;
    };

    void commit_one(Entry& entry) const {
        const git::Repository& remote = entry.remote.repository;
        if (const HandOverReason reason =
                entry.hand_over ? entry.hand_over
                                : push_directly(entry.remote, listed_, entry.push, entry.backoff)) {
            log_route(Route::handed_over, *reason);
            run_send_pack(remote, listed_, entry.push, entry.backoff);
        } else if (!entry.push.options().dry_run && what_git_would_miss(listed_.unreadable()) == nullptr) {
            // Beside a ref that git misses, `git gc` would take that ref's objects for unreachable.
            start_maintenance_if_due(remote);
        }
    }

    const git::RefSnapshot& listed_;
    // An open repository cannot move.
    std::deque<Entry> entries_;
};

} // namespace

std::unique_ptr<receive::JudgedBatch> judge_pushes(std::vector<receive::AdmittedPush> batch,
                                                   const Listing& listing) {
    return std::make_unique<PlainBatch>(std::move(batch), listing);
}

} // namespace maka::transfer
