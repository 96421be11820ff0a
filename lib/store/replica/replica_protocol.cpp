#include "store/replica/replica_protocol.h"

#include "platform/base/error.h"
#include "platform/base/text.h"

#include <algorithm>
#include <utility>

namespace maka::store::replica {
namespace {

using Kind = Reply::Kind;

// Runs one read, and notes damage instead of throwing it.
void read_into(ReplicaView& view, const std::function<void()>& read) {
    try {
        read();
    } catch (const Error& error) {
        if (error.fault() != Fault::damaged_state && error.fault() != Fault::damaged_ref) {
            throw;
        }
        view.problem = error.what();
    }
}

// Only a repository with no refs can take another hash.
RefTable refs_for(const State& next, const RefTable& refs) {
    return next.hash != refs.hash() && refs.tips().empty() ? RefTable(next.hash, next.head)
                                                           : refs.with_head(next.head);
}

// A replica under its lock, with whatever a dead predecessor had begun to apply finished.
class Locked {
public:
    explicit Locked(ReplicaDisk& disk) : disk_(disk) {
        disk.lock();
        view = inspect(disk, Detail::refs);
        fingerprint_when_found = view.fingerprint();
        // Only `apply` installs refs, and it is only called for what is decided.
        const bool refs_are_installed = view.intent && view.applied &&
                                        view.checksum == view.intent->checksum &&
                                        view.checksum != view.applied->checksum && !staged_refs_remain();
        if (view.intent && (refs_are_installed || intent().is_decided)) {
            apply(view.intent->transaction);
        }
    }

    void apply(const std::string& transaction) {
        if (!view.intent || view.intent->transaction != transaction) {
            return;
        }
        if (view.intended_checksum != view.intent->checksum) {
            return;
        }
        const StoredState stored = intent();
        disk_.install_refs(stored);
        // Changed refs show by themselves that this was applied, so their sync is enough.
        const bool refs_show_it = view.applied && view.applied->checksum != stored.state.checksum;
        disk_.promote_intent(refs_show_it ? Sync::later : Sync::now);
        view = {.applied = stored.state,
                .fence = view.fence,
                .checksum = view.intended_checksum,
                .refs = view.intended_refs};
    }

    [[nodiscard]] std::optional<Reply> refusal_of(const Token& token) const {
        if (token < view.fence) {
            return Reply{Kind::fenced, concat("it has seen the later lease ", view.fence.text())};
        }
        return std::nullopt;
    }

    ReplicaView view;
    std::string fingerprint_when_found;

private:
    StoredState intent() { return disk_.read_intent().value(); }

    bool staged_refs_remain() {
        bool remain = true;
        read_into(view, [&] { remain = disk_.read_staged_refs(view.intent.value()).has_value(); });
        return remain;
    }

    ReplicaDisk& disk_;
};

} // namespace

ReplicaView inspect(ReplicaDisk& disk, Detail detail) {
    // The files are read in the order in which `apply` takes things away, so that what moves meanwhile is
    // seen where it lands.
    ReplicaView view;
    const auto take = [&](const std::optional<StoredState>& stored, std::optional<State>& state) {
        if (stored) {
            state = stored->state;
            view.fence = std::max(view.fence, stored->fence);
        }
    };
    read_into(view, [&] { take(disk.read_intent(), view.intent); });
    if (view.intent && detail != Detail::states) {
        read_into(view, [&] { view.intended_refs = disk.read_staged_refs(*view.intent); });
    }
    read_into(view, [&] { take(disk.read_applied(), view.applied); });
    if (!view.applied) {
        read_into(view, [&] { view.fence = std::max(view.fence, disk.read_fence_of_removed()); });
    }
    if (!view.applied || detail == Detail::states) {
        return view;
    }
    read_into(view, [&] { view.refs = disk.read_refs(view.applied->hash); });
    if (const std::string found = view.refs ? view.refs->checksum() : "";
        view.refs && found != view.applied->checksum && (!view.intent || found != view.intent->checksum)) {
        // Only refs that match no checksum need to be read line by line.
        read_into(view, [&, refs = std::exchange(view.refs, std::nullopt).value()] {
            refs.expect_well_formed();
            view.refs = refs;
        });
    }
    if (view.intent && view.refs && !view.intended_refs) {
        view.intended_refs = refs_for(*view.intent, *view.refs);
    }
    view.checksum = view.refs ? view.refs->checksum() : "";
    view.intended_checksum = view.intended_refs ? view.intended_refs->checksum() : "";
    if (detail != Detail::refs) {
        view.refs.reset();
        view.intended_refs.reset();
    }
    return view;
}

Reply prepare(ReplicaDisk& disk, const Proposal& proposal) {
    Locked replica(disk);
    const ReplicaView& view = replica.view;
    const State& next = proposal.next;
    if (auto refusal = replica.refusal_of(next.token)) {
        return *refusal;
    }
    replica.apply(next.previous_transaction); // The record names it, so it is decided.
    if (!view.is_consistent() || view.applied->identity != next.identity ||
        view.applied->transaction != next.previous_transaction ||
        view.applied->generation + 1 != next.generation) {
        return {Kind::wrong_state, "it is behind"};
    }
    const RefTable& refs = view.refs.value();
    if (next.hash != refs.hash() && (!proposal.changes.empty() || !refs.tips().empty())) {
        return {Kind::wrong_state, concat("it names its objects by ", name_of(refs.hash()))};
    }
    const RefTable next_refs = refs_for(next, refs.with(proposal.changes));
    const bool finds_old_values = std::ranges::all_of(
        proposal.changes, [&](const Change& change) { return refs.find(change.name) == change.from; });
    if (!finds_old_values || next_refs.checksum() != next.checksum) {
        return {Kind::wrong_state, "its refs do not lead to the proposed checksum"};
    }
    if (std::optional<std::string> obstacle = disk.obstacle_to(proposal.changes)) {
        return {Kind::obstructed, std::move(*obstacle)};
    }
    if (!disk.has_objects({next.identity, next.hash}, new_tips(proposal.changes), refs)) {
        return {Kind::incomplete, "it lacks objects that the new refs reach"};
    }
    disk.store_intent({next, next.token}, next_refs,
                      {NoteKind::transaction, proposal.author, proposal.changes});
    return {};
}

std::optional<State> apply(ReplicaDisk& disk, const std::string& transaction) {
    Locked replica(disk);
    replica.apply(transaction);
    return replica.view.is_consistent() ? replica.view.applied : std::nullopt;
}

Reply restore(ReplicaDisk& disk, const RestoreRequest& request) {
    Locked replica(disk);
    const ReplicaView& view = replica.view;
    const State& state = request.state;
    if (auto refusal = replica.refusal_of(request.token)) {
        return *refusal;
    }
    if (replica.fingerprint_when_found != request.fingerprint) {
        return {Kind::wrong_state, "it changed while it was being repaired"};
    }
    // The fence does not keep a replica from going back, since a catalog that was restored from a backup soon
    // grants high tokens again. Only a repair may replace another repository's later state: it has seen that
    // a majority is current, and what it replaces is kept.
    const bool is_foreign =
        view.applied && view.applied->identity != state.identity && request.kind == NoteKind::repair;
    if (view.applied && view.applied->token > state.token && !is_foreign) {
        return {Kind::wrong_state, "it has a later state than the catalog"};
    }
    const bool can_be_mended = view.can_be_mended_to(state);
    if (request.refs.checksum() != state.checksum || (!request.is_rebuild && !can_be_mended)) {
        return {Kind::wrong_state, "the repair does not fit it"};
    }
    // Refs that someone has edited prove nothing about the objects.
    const RefTable none(state.hash, state.head);
    const RefTable& trusted = !request.is_rebuild && view.is_consistent() ? *view.refs : none;
    if (!disk.has_objects({state.identity, state.hash, request.is_rebuild},
                          new_tips(trusted.changes_to(request.refs)), trusted)) {
        return {Kind::incomplete, "it lacks objects that the refs reach"};
    }
    const Note note{request.kind, request.author,
                    (can_be_mended ? *view.refs : none).changes_to(request.refs)};
    const StoredState stored{
        .state = state, .fence = std::max(view.fence, request.token), .is_decided = true};
    if (request.is_rebuild) {
        if (view.applied && view.applied->identity != state.identity &&
            view.applied->token <= state.name_freed) {
            disk.remove(stored.fence);
        }
        disk.swap_in(stored, request.refs, note);
    } else {
        disk.store_intent(stored, request.refs, note);
        disk.install_refs(stored);
        disk.promote_intent(Sync::now);
    }
    return {};
}

Reply fence(ReplicaDisk& disk, const Token& token) {
    const Locked replica(disk);
    if (auto refusal = replica.refusal_of(token)) {
        return *refusal;
    }
    if (replica.view.applied) {
        disk.store_applied({*replica.view.applied, token});
        disk.drop_intent();
    }
    return {};
}

IntentCheck drop_damaged_intent(ReplicaDisk& disk) {
    const Locked replica(disk);
    const ReplicaView& view = replica.view;
    const bool is_damaged =
        view.is_consistent() &&
        (view.problem || (view.intent && view.intended_checksum != view.intent->checksum));
    if (is_damaged) {
        disk.store_applied({view.applied.value(), view.fence});
        disk.drop_intent();
    }
    return is_damaged ? IntentCheck::dropped : IntentCheck::nothing_to_drop;
}

Reply discard(ReplicaDisk& disk, const Token& token, const Token& newest) {
    const Locked replica(disk);
    if (auto refusal = replica.refusal_of(token)) {
        return *refusal;
    }
    if (replica.view.applied && replica.view.applied->token > newest) {
        return {Kind::wrong_state, "it has a later state than the catalog"};
    }
    disk.remove(token);
    return {};
}

} // namespace maka::store::replica
