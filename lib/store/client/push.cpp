#include "store/client/push.h"

#include "platform/base/log.h"
#include "platform/base/text.h"
#include "store/client/object_rules.h"
#include "store/client/read.h"
#include "store/client/shallow_push.h"
#include "store/commit/event_log.h"
#include "store/objects/object_set.h"
#include "store/objects/tips.h"
#include "transfer/route/progress.h"

namespace maka::store {
namespace {

using git::ObjectId;
using receive::Candidate;
using receive::Outcome;
using receive::RefResult;
using receive::StagedPush;
using receive::Update;

void settle_rejected(StagedPush& push, const receive::Judgement& judgement) {
    if (judgement.rejected.empty()) {
        return;
    }
    // Refusals are explained in the order of the push.
    for (const Update& update : push.updates()) {
        if (const auto rejected = judgement.rejected.find(update.name);
            rejected != judgement.rejected.end()) {
            push.settle(update.name, rejected->second);
        }
    }
}

// A name conflict is left open while the push goes ahead, since the rival ref may yet be refused: only the
// replicas can tell that a shallow clone has cut its history off.
void settle_rejected_for_good(StagedPush& push, receive::Judgement judgement) {
    if (!judgement.accepted.empty() && !push.options().dry_run) {
        std::erase_if(judgement.rejected,
                      [](const auto& entry) { return entry.second.outcome == Outcome::name_conflict; });
    }
    settle_rejected(push, judgement);
}

void keep_pending(const StagedPush& push, Candidate& candidate) {
    std::erase_if(candidate.updates, [&](const Update& update) { return !push.is_pending(update.name); });
}

// A replica on this host tells best what need not be sent, but the push does not depend on it.
std::shared_ptr<const ObjectSet> collect_beside_replica(Store& store, const ReplicaStates& states,
                                                        git::OpenRepository& source,
                                                        const ObjectRequest& request) {
    try {
        if (const std::optional<git::Repository> holder = first_replica_here(store, states)) {
            return collect_objects(source, &*holder, request);
        }
    } catch (const Error& error) {
        log::debug("haves", {{"cause", error.what()}});
    }
    return collect_objects(source, nullptr, request);
}

// Of two first pushes that race, the one that sets the hash last wins, and the other never sets it again. So
// they cannot keep undoing each other.
ReplicaStates give_hash_of(const git::Repository& source, Store& store, const ReplicaStates& listed) {
    change_state(store, listed.name, [&](State& next, LeasedRepository&, const ReplicaStates& states) {
        expect_same_identity(listed, states);
        if (!awaits_first_push(store, states)) {
            transfer::expect_same_hash(listed.name, next.hash, source);
        }
        next.hash = source.hash;
    });
    ReplicaStates states = read_states_for_push(store, listed.name);
    expect_same_identity(listed, states);
    return states;
}

Pushed send_and_commit(Store& store, const ReplicaStates& states, const StagedPush& staged,
                       Candidate candidate) {
    git::OpenRepository& source = staged.objects();
    std::optional<transfer::Progress> progress;
    std::shared_ptr<const ObjectSet> object_set;
    const ObjectSource object_source = [&](const ObjectRequest& request) {
        object_set = object_set ? collect_objects(source, nullptr, request)
                                : collect_beside_replica(store, states, source, request);
        progress.emplace(staged.progress_sink(), transfer::Direction::push, object_set->count());
        return object_set;
    };
    const CutOffFinder find_cut_off = [&](const ReplicaStates& now, const std::vector<ObjectId>& tips) {
        git::IdSet cut_off = cut_off_tips(store, now, source.repository, tips);
        if (!cut_off.empty()) {
            staged.messages().report(history_does_not_join(states.name, "this clone is shallow",
                                                           "fetch the rest first: git fetch --unshallow"));
        }
        return cut_off;
    };
    try {
        Pushed pushed =
            push(store, states, std::move(candidate), object_source, find_cut_off, staged.principal());
        if (progress) {
            progress->finish(object_set->bytes_copied);
        }
        return pushed;
    } catch (const Error& error) {
        // A rival first push may have changed the hash, which the replicas report in many ways.
        if (error.fault() != Fault::outcome_unknown && states.expect_refs().tips().empty()) {
            transfer::expect_same_hash(states.name,
                                       expect_repository(states.name, store.find(states.name)).state.hash,
                                       source.repository);
        }
        throw;
    }
}

void follow_up_on(const Pushed& pushed, Store& store, const ReplicaStates& states,
                  log::MessageSink& messages) {
    const RefTable& before = states.expect_refs();
    const std::vector<Update>& accepted = pushed.judgement.accepted;
    const auto branch = std::ranges::find_if(
        accepted, [](const Update& update) { return update.to && update.name.starts_with("refs/heads/"); });
    if (before.snapshot().empty() && branch != accepted.end() &&
        std::ranges::count(accepted, before.head(), &Update::name) == 0) {
        messages.hint(concat("the default branch ", quote(before.head()),
                             " does not exist; to name another, run: git maka head <store> ", states.name,
                             " ", shell_word(branch->name)));
    }
    if (pushed.lagging_nodes) {
        messages.warning(concat("the push is safe on a majority, but not on every replica (",
                                *pushed.lagging_nodes, "); see: git maka status <store>"));
    }
    std::optional<std::string> due;
    for (const auto& [node, receipt] : pushed.receipts) {
        due = receipt.is_compaction_due ? node : due;
        if (receipt.lack_of_room) {
            messages.warning(concat("the disk of node ", quote(node), " ", *receipt.lack_of_room,
                                    "; see: git maka status <store>"));
        }
    }
    try {
        if (due) {
            log::debug("maintenance", {{"node", *due}});
            store.ask_one(*due, [name = states.name](Node& node) { return node.admin().compact(name, {}); });
        }
    } catch (const Error& error) {
        messages.warning(concat("node ", quote(due.value()), " could not pack its objects: ", error.what()));
    }
}

class StoreBatch final : public receive::JudgedBatch {
public:
    StoreBatch(Store& store, ReplicaStates listed, std::vector<StagedPush*> pushes)
        : store_(store), listed_(std::move(listed)), pushes_(std::move(pushes)) {
        for (StagedPush* push : pushes_) {
            Candidate& candidate = candidates_.emplace_back(push->candidate());
            push->run_step([&] { check_objects_of(*push, candidate.updates); });
            keep_pending(*push, candidate);
        }
        std::vector<receive::Judgement> judgements;
        for (std::size_t index = 0; index < pushes_.size(); ++index) {
            pushes_[index]->run_step([&] {
                // Judging throws for all pushes or for none.
                if (judgements.empty()) {
                    judgements = judge_pushes(listed_, candidates_);
                }
                settle_rejected_for_good(*pushes_[index], std::move(judgements[index]));
                keep_pending(*pushes_[index], candidates_[index]);
            });
        }
    }

    // Each push is a transaction of its own.
    void commit() override {
        for (std::size_t index = 0; index < pushes_.size(); ++index) {
            StagedPush& push = *pushes_[index];
            if (push.options().dry_run) {
                push.settle_pending(RefResult::of(Outcome::ok));
            } else if (push.has_pending()) {
                push.run_step([&] { commit_one(push, std::move(candidates_[index])); });
            }
        }
    }

private:
    // Describes the tips, and fails the push if its objects fail `fsck`.
    void check_objects_of(StagedPush& push, std::vector<Update>& updates) const {
        describe_new_tips(push.objects(), updates);
        if (!push.options().dry_run &&
            !passes_fsck(store_, listed_, push.objects().repository, new_ids_of(updates), push.messages())) {
            push.settle_pending(RefResult::of(Outcome::bad_objects));
        }
    }

    void commit_one(StagedPush& push, Candidate candidate) {
        if (std::exchange(is_listing_used_, true)) {
            ReplicaStates now = read_states_for_push(store_, listed_.name);
            expect_same_identity(listed_, now);
            listed_ = std::move(now);
        }
        if (const git::Repository& source = push.objects().repository;
            listed_.record.state.hash != source.hash) {
            // The repository has no refs, so there is nothing to delete.
            if (new_ids_of(candidate.updates).empty()) {
                return push.settle_pending(RefResult::of(Outcome::ok));
            }
            listed_ = give_hash_of(source, store_, listed_);
        }
        const Pushed pushed = send_and_commit(store_, listed_, push, std::move(candidate));
        settle_rejected(push, pushed.judgement);
        for (const Update& update : pushed.judgement.accepted) {
            push.settle(update.name, RefResult::of(Outcome::ok));
        }
        follow_up_on(pushed, store_, listed_, push.messages());
    }

    Store& store_;
    ReplicaStates listed_;
    // A push may have changed the refs since they were listed.
    bool is_listing_used_ = false;
    std::vector<StagedPush*> pushes_;
    // One for each push, with its pending updates and their tips described.
    std::vector<Candidate> candidates_;
};

} // namespace

bool awaits_first_push(Store& store, const ReplicaStates& states) {
    const State& state = states.record.state;
    if (!states.expect_refs().snapshot().empty()) {
        return false;
    }
    if (state.generation == 1) {
        return true;
    }
    const NodeNames nodes = states.nodes_where(&Replica::is_usable);
    return std::ranges::all_of(
        history_of(store, states.name, state, nodes, SIZE_MAX), [](const Event& event) {
            return concerns_one_replica(event.entry) || new_tips(event.entry.note.changes).empty();
        });
}

std::unique_ptr<receive::JudgedBatch> judge_for_clients(Store& store, ReplicaStates listed,
                                                        std::vector<StagedPush*> pushes) {
    return std::make_unique<StoreBatch>(store, std::move(listed), std::move(pushes));
}

} // namespace maka::store
