#include "transfer/push/direct_push.h"

#include "git/ref_update/ref_transaction.h"
#include "platform/base/error.h"
#include "platform/base/text.h"
#include "transfer/objects/object_copy.h"
#include "transfer/push/ref_queue.h"
#include "transfer/route/directory_syncer.h"

#include <algorithm>

namespace maka::transfer {
namespace {

using admission::Reason;
using receive::Outcome;
using receive::RefResult;
using receive::StagedPush;
using receive::Update;
using Kind = git::RefOutcome::Kind;

Reason reason_for(Kind lock) {
    return lock == Kind::packed_refs_locked ? Reason::packed_refs_locked : Reason::ref_locked;
}

// Older commits may lie behind a shallow boundary, so the walk need not fail at it. Whether the remote takes
// such a push is for git to say.
HandOverReason reason_in_shallow_boundary(const git::Repository& local, const ObjectList& list) {
    const std::vector<git::ObjectId> listed = local.shallow_boundary();
    const git::IdSet boundary(listed.begin(), listed.end());
    const auto found =
        std::ranges::find_if(list, [&](const ListedObject& object) { return boundary.contains(object.id); });
    return found == list.end() ? HandOverReason()
                               : concat("the remote lacks the shallow commit ", found->id.hex());
}

// Returns a reason, having copied nothing, if the push must be handed over.
HandOverReason copy_new_objects(const StagedPush& push, git::OpenRepository& remote,
                                git::IncomingObjects& incoming) {
    const std::vector<Update> updates = push.pending();
    // Read again: the listing may be as old as a slow `pre-push` hook, and its objects pruned since.
    git::RefReader refs(remote.repository.layout, remote.repository.hash);
    std::vector<git::ObjectId> likely_tips;
    const auto add_tip = [&](const std::string& name) {
        if (const git::RefValue tip = refs.resolve(name).id) {
            likely_tips.push_back(*tip);
        }
    };
    add_tip("HEAD");
    for (const Update& update : updates) {
        if (update.to && update.from) {
            add_tip(update.name);
        }
    }
    git::OpenRepository& source = push.objects();
    Haves haves(remote, likely_tips);
    const ObjectList list = list_missing_objects(source, haves, new_ids_of(updates));
    if (HandOverReason reason = reason_in_shallow_boundary(source.repository, list)) {
        return reason;
    }
    Progress progress(push.progress_sink(), Direction::push, list.size());
    copy_objects(source.objects, list,
                 {unpack_limit(remote.repository.config, "receive.unpackLimit"), git::Sharing::reflink},
                 incoming, progress);
    progress.finish(incoming.size());
    incoming.reuse_open_packs(remote.objects.open_packs());
    return std::nullopt;
}

void settle(StagedPush& push, const std::string& ref, const git::RefOutcome& outcome,
            const git::Repository& remote) {
    switch (outcome.kind) {
    case Kind::untried:
        return;
    case Kind::done:
        return push.settle(ref, RefResult::of(Outcome::ok));
    case Kind::moved:
        return push.settle(ref, RefResult::of(Outcome::moved));
    case Kind::name_conflict:
        return push.settle(ref, RefResult::of(Outcome::name_conflict));
    case Kind::ref_locked:
    case Kind::packed_refs_locked:
        return push.settle(ref, RefResult::refused_by(locked_out(reason_for(outcome.kind), outcome.detail,
                                                                 remote.layout.git_dir)));
    case Kind::failed:
        std::string_view message = outcome.detail;
        const std::string_view fault = take_until(message, ':');
        push.messages().failure(fault, trim(message), "");
        return push.settle(ref, RefResult::failed_with(fault));
    }
}

void write_refs(const git::Repository& remote, StagedPush& push, git::IncomingObjects& incoming,
                platform::SyncBatch& syncs, admission::Backoff& backoff) {
    const RefQueueTurn turn(remote, RefWriter::maka, push.pending(), push, backoff);
    const std::vector<Update>& updates = turn.updates();
    if (updates.empty()) {
        return;
    }
    git::RefTransaction transaction(remote, {updates.begin(), updates.end()}, push.options().atomicity,
                                    "push", syncs);
    incoming.install(syncs);
    std::optional<git::RefOutcome> lock;
    do {
        transaction.attempt();
        lock = transaction.waiting_for();
    } while (lock && backoff.wait(reason_for(lock->kind), lock->detail, remote.config));
    transaction.sync();
    for (std::size_t index = 0; index < updates.size(); ++index) {
        settle(push, updates[index].name, transaction.outcome(index), remote);
    }
}

} // namespace

HandOverReason push_directly(git::OpenRepository& remote, const git::RefSnapshot& listed, StagedPush& push,
                             admission::Backoff& backoff) {
    git::IncomingObjects incoming(remote.repository);
    if (push.options().dry_run) {
        push.settle_pending(RefResult::of(Outcome::ok));
        return std::nullopt;
    }
    try {
        if (HandOverReason reason = copy_new_objects(push, remote, incoming)) {
            return reason;
        }
    } catch (const Error& error) {
        if (!is_a_matter_for_git(push.objects().repository, error)) {
            throw;
        }
        return error.what();
    }
    platform::SyncBatch syncs;
    if (listed.empty()) {
        add_skeleton(remote.repository.layout, syncs);
    }
    write_refs(remote.repository, push, incoming, syncs, backoff);
    return std::nullopt;
}

} // namespace maka::transfer
