// A replica's side of the commit protocol, apart from how it is stored. Safety rests on the checks here,
// which run where the data is written, in one piece with the write.
#pragma once

#include "store/model/node.h"

namespace maka::store {

// What a replica's state file or intent file holds.
struct StoredState {
    State state;
    // No request with a lower token may change the replica.
    Token fence;
    // On an intent: a repair wrote it, so the catalog has decided it already.
    bool is_decided = false;
};

// When a change becomes safe from a power cut.
enum class Sync { now, later };

// One replica's storage. A write is atomic unless it says otherwise, and a crash may come between any two.
class ReplicaDisk {
public:
    virtual ~ReplicaDisk() = default;

    // Shuts out every other writer until this object is destroyed, or its process dies. Calling it again does
    // nothing.
    virtual void lock() = 0;

    // Each returns nothing if its file is absent, and throws `damaged_state` if it is damaged.
    virtual std::optional<StoredState> read_applied() = 0;
    virtual std::optional<StoredState> read_intent() = 0;
    // Each of these two throws `damaged_ref` if the refs cannot be read.
    virtual RefTable read_refs(git::HashAlgorithm hash) = 0;
    // The refs that were stored with the intent; nothing once they are installed.
    virtual std::optional<RefTable> read_staged_refs(const State& intent) = 0;

    // Whether the copy has every object that `tips` reach. The objects that `trusted` reaches are taken to be
    // there.
    virtual bool has_objects(const Destination& copy, const std::vector<git::ObjectId>& tips,
                             const RefTable& trusted) = 0;
    // Describes a lock file on any of these refs, or a hook that would be skipped, if there is one.
    virtual std::optional<std::string> obstacle_to(const std::vector<Change>& changes) = 0;

    // Replaces any earlier intent. The note is durable first.
    virtual void store_intent(const StoredState& intent, const RefTable& refs, const Note& note) = 0;
    virtual void drop_intent() = 0;
    // Puts the staged refs, if they still are staged, and HEAD in place. Not atomic for a decided intent.
    virtual void install_refs(const StoredState& intent) = 0;
    // Makes the intent the applied state.
    virtual void promote_intent(Sync when) = 0;
    virtual void store_applied(const StoredState& applied) = 0;
    // Completes the copy that was being rebuilt, sets any old replica aside, and puts the copy in its place.
    // A crash may leave no replica.
    virtual void swap_in(const StoredState& applied, const RefTable& refs, const Note& note) = 0;
    // Deletes the replica but keeps its fence, or a very late request could make the replica again.
    virtual void remove(const Token& fence) = 0;
    virtual Token read_fence_of_removed() = 0;
};

namespace replica {

// Takes no lock and writes nothing. Damage is noted in the view instead of thrown.
ReplicaView inspect(ReplicaDisk& disk, Detail detail);

// Stores the proposal as the intent and raises the fence to its token. It refuses all that `apply` could.
Reply prepare(ReplicaDisk& disk, const Proposal& proposal);

// The caller vouches that the catalog has decided `transaction`. Does nothing unless that is the intent.
// Returns the state that is now durably applied, or nothing if the refs do not bear it out.
std::optional<State> apply(ReplicaDisk& disk, const std::string& transaction);

// Sets the replica to a decided state. It is fenced like `prepare`, and never goes back to an earlier state.
// The tips that it overwrites go into the journal first.
Reply restore(ReplicaDisk& disk, const RestoreRequest& request);

// Raises the fence and drops the intent.
Reply fence(ReplicaDisk& disk, const Token& token);

enum class IntentCheck { nothing_to_drop, dropped };

// Drops an intent that could never be applied, and keeps its fence.
IntentCheck drop_damaged_intent(ReplicaDisk& disk);

// See `NodeAdmin::discard`.
Reply discard(ReplicaDisk& disk, const Token& token, const Token& newest);

} // namespace replica
} // namespace maka::store
