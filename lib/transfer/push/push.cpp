#include "transfer/push/push.h"

#include "git/ref_update/ref_transaction.h"
#include "git/refs/ref_name.h"
#include "platform/base/error.h"
#include "platform/base/log.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "transfer/fetch/ref_check.h"
#include "transfer/objects/object_copy.h"
#include "transfer/push/hand_over.h"
#include "transfer/push/maintenance.h"
#include "transfer/push/ref_queue.h"
#include "transfer/route/directory_syncer.h"

#include <algorithm>

namespace maka::transfer {
namespace {

using admission::Reason;
using Kind = git::RefOutcome::Kind;

Reason reason_for(Kind lock) {
    return lock == Kind::packed_refs_locked ? Reason::packed_refs_locked : Reason::ref_locked;
}

// Older commits may lie behind a shallow boundary, so the walk need not fail at it. Whether the remote takes
// such a push is for git to say.
HandOverReason reason_in_shallow_boundary(const git::Repository& local, const ObjectList& list) {
    const std::string lines =
        platform::read_file(platform::join(local.layout.common_dir, "shallow")).value_or("");
    git::IdSet boundary;
    for (const std::string_view line : split(lines, '\n')) {
        if (const auto id = git::ObjectId::parse(line, local.hash)) {
            boundary.insert(*id);
        }
    }
    const auto found =
        std::ranges::find_if(list, [&](const ListedObject& object) { return boundary.contains(object.id); });
    return found == list.end() ? HandOverReason()
                               : concat("the remote lacks the shallow commit ", found->id.hex());
}

// Returns a cause, having sent nothing, if the push must be handed over.
HandOverReason send_objects(git::OpenRepository& local, git::OpenRepository& remote,
                            const std::vector<RefUpdate>& updates, const PushOptions& options,
                            git::IncomingObjects& incoming) {
    // Read again: the listing may be as old as a slow `pre-push` hook, and its objects pruned since.
    git::RefReader refs(remote.repository.layout, remote.repository.hash);
    std::vector<git::ObjectId> likely_tips;
    const auto add_tip = [&](const std::string& name) {
        if (const git::RefValue tip = refs.resolve(name).id) {
            likely_tips.push_back(*tip);
        }
    };
    add_tip("HEAD");
    std::vector<git::ObjectId> wanted;
    for (const RefUpdate& update : updates) {
        if (update.to) {
            wanted.push_back(*update.to);
        }
        if (update.to && update.from) {
            add_tip(update.name);
        }
    }
    Haves haves(remote, likely_tips);
    const ObjectList list = list_missing_objects(local, haves, wanted);
    if (HandOverReason reason = reason_in_shallow_boundary(local.repository, list)) {
        return reason;
    }
    Progress progress(options.progress, Direction::push, list.size());
    copy_objects(local.objects, list,
                 {unpack_limit(remote.repository.config, "receive.unpackLimit"), git::Sharing::reflink},
                 incoming, progress);
    progress.finish(incoming.size());
    incoming.reuse_open_packs(remote.objects.open_packs());
    return std::nullopt;
}

void settle(PushPlan& plan, const RefUpdate& update, const git::RefOutcome& outcome,
            const git::Repository& remote) {
    switch (outcome.kind) {
    case Kind::untried:
        return;
    case Kind::done:
        return plan.settle(update.name, {true});
    case Kind::moved:
        return plan.settle(update.name, {false, std::string(update.lost_race())});
    case Kind::name_conflict:
        return plan.settle(update.name, {false, "refname conflict"});
    case Kind::ref_locked:
    case Kind::packed_refs_locked:
        return plan.refuse(update.name,
                           locked_out(reason_for(outcome.kind), outcome.detail, remote.layout.git_dir));
    case Kind::failed:
        std::string_view message = outcome.detail;
        const std::string_view fault = take_until(message, ':');
        log::failure(fault, trim(message), "");
        return plan.settle(update.name, {false, std::string(fault)});
    }
}

void write_refs(const git::Repository& remote, PushPlan& plan, git::IncomingObjects& incoming,
                platform::SyncBatch& syncs, admission::Backoff& backoff, platform::Duration turn_timeout) {
    const RefQueueTurn turn(remote, RefWriter::maka, plan.pending(), plan, turn_timeout);
    const std::vector<RefUpdate>& updates = turn.updates();
    if (updates.empty()) {
        return;
    }
    git::RefTransaction transaction(
        remote, {updates.begin(), updates.end()},
        plan.is_atomic() ? git::Atomicity::all_or_none : git::Atomicity::each_alone, "push", syncs);
    incoming.install(syncs);
    std::optional<git::RefOutcome> lock;
    do {
        transaction.attempt();
        lock = transaction.waiting_for();
    } while (lock && backoff.wait(reason_for(lock->kind), lock->detail, remote.config));
    transaction.sync();
    for (std::size_t index = 0; index < updates.size(); ++index) {
        settle(plan, updates[index], transaction.outcome(index), remote);
    }
}

// Returns a cause, having changed nothing, if the push must be handed over.
HandOverReason push_directly(git::OpenRepository& remote, const Listing& listing, git::OpenRepository& local,
                             PushPlan& plan, const PushOptions& options, admission::Backoff& backoff) {
    const std::vector<RefUpdate> updates = plan.pending();
    git::IncomingObjects incoming(remote.repository);
    try {
        HandOverReason reason =
            reason_to_hand_over_push(remote.repository, listing.refs, local, updates, options);
        if (!reason && !options.dry_run) {
            reason = send_objects(local, remote, updates, options, incoming);
        }
        if (reason) {
            return reason;
        }
    } catch (const Error& error) {
        if (error.fault() == Fault::unknown_format ||
            (error.fault() == Fault::missing_object && local.repository.is_incomplete())) {
            return error.what();
        }
        throw;
    }
    if (options.dry_run) {
        for (const RefUpdate& update : updates) {
            plan.settle(update.name, {true});
        }
        return std::nullopt;
    }
    platform::SyncBatch syncs;
    if (listing.refs.empty()) {
        add_skeleton(remote.repository.layout, syncs);
    }
    write_refs(remote.repository, plan, incoming, syncs, backoff,
               longest_wait_for_turn(local.repository.config, backoff));
    return std::nullopt;
}

} // namespace

// For both routes, since git itself would let one overwrite the other.
void refuse_twins(const git::Repository& remote, PushPlan& plan, git::Probing probing) {
    const std::string prefix = git::namespace_prefix();
    std::vector<RefUpdate> updates = plan.pending();
    std::vector<const git::RefChange*> changes;
    changes.reserve(updates.size());
    for (RefUpdate& update : updates) {
        update.name.insert(0, prefix);
        changes.push_back(&update);
    }
    git::RefReader reader(remote.layout, remote.hash);
    for (const auto& [name, twin] : git::find_twins(remote.layout, reader, changes, probing).by_name) {
        plan.settle(name.substr(prefix.size()),
                    {false, concat("refname conflict: its filesystem confuses it with ", quote(twin))});
    }
}

void expect_covered(const admission::Ticket& ticket, const std::vector<RefUpdate>& updates) {
    for (const RefUpdate& update : updates) {
        if (!ticket.covers({update.name, update.action})) {
            throw Error(Fault::internal, concat("the push of ", quote(update.name), " was not admitted"));
        }
    }
}

void push(admission::Ticket ticket, const Listing& listing, git::OpenRepository& local, PushPlan& plan,
          const PushOptions& options, admission::Backoff backoff) {
    const std::vector<RefUpdate> updates = plan.pending();
    expect_covered(ticket, updates);
    git::OpenRepository remote(std::move(ticket).redeem(admission::Purpose::push));
    expect_same_repository(listing, remote.repository);
    expect_same_hash(remote.repository, local.repository);
    if (remote.repository.has_file_refs) {
        refuse_twins(remote.repository, plan,
                     options.dry_run ? git::Probing::forbidden : git::Probing::allowed);
    }
    if (plan.pending().empty()) {
        return;
    }
    if (const HandOverReason reason = push_directly(remote, listing, local, plan, options, backoff)) {
        log_route(Route::handed_over, *reason);
        run_send_pack(remote.repository, listing.refs, local.repository, plan, options, backoff);
    } else if (!options.dry_run && what_git_would_miss(listing.refs.unreadable()) == nullptr) {
        // Beside a ref that git misses, `git gc` would take that ref's objects for unreachable.
        start_maintenance_if_due(remote.repository);
    }
}

} // namespace maka::transfer
