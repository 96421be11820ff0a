// A replica's side of the commit protocol, apart from how it is stored. Safety rests on the checks here,
// which run where the data is written, in one piece with the write.
#pragma once

#include "store/model/node.h"

namespace maka::store {

struct StoredState {
    State state;
    // No request with a lower token may change the replica.
    Token fence;
    // On an intent: a repair wrote it, so the catalog has decided it already.
    bool is_decided = false;
};

// One replica's storage. A write is atomic unless it says otherwise, and a crash may come between any two.
class ReplicaDisk {
public:
    virtual ~ReplicaDisk() = default;

    // Shuts out every other writer until this object is destroyed, or its process dies. It may be held
    // already.
    virtual void lock() = 0;

    // These two throw `damaged_state`, and the next two `damaged_ref`.
    virtual std::optional<StoredState> read_applied() = 0;
    virtual std::optional<StoredState> read_intent() = 0;
    virtual RefTable read_refs(git::HashAlgorithm hash) = 0;
    // Nothing once they are installed.
    virtual std::optional<RefTable> read_staged_refs(const State& intent) = 0;

    // Whether all that `tips` reach is here, given that all that `trusted` reaches is.
    virtual bool has_objects(const Destination& copy, const std::vector<git::ObjectId>& tips,
                             const RefTable& trusted) = 0;
    // A lock file on any of these refs, or a hook that would be skipped, in words; empty if there is none.
    virtual std::string obstacle_to(const std::vector<Change>& changes) = 0;

    // Replaces any earlier intent. The note is durable first.
    virtual void store_intent(const StoredState& intent, const RefTable& refs, const Note& note) = 0;
    virtual void drop_intent() = 0;
    // Puts the staged refs, if they still are staged, and HEAD in place. Not atomic for a decided intent.
    virtual void install_refs(const StoredState& intent) = 0;
    // The intent becomes the applied state. Only a `durable` one is sure to outlive a power cut.
    virtual void promote_intent(bool durable) = 0;
    virtual void store_applied(const StoredState& applied) = 0;
    // Completes the copy that was being rebuilt, sets any old replica aside, and puts the copy in its place.
    // A crash may leave no replica.
    virtual void swap_in(const StoredState& applied, const RefTable& refs, const Note& note) = 0;
    // The fence outlives the replica, or a very late request could make it again.
    virtual void remove(const Token& fence) = 0;
    virtual Token read_fence_of_removed() = 0;
};

namespace replica {

ReplicaView inspect(ReplicaDisk& disk, Detail detail);

// Stores the proposal as the intent and raises the fence to its token. It refuses all that `apply` could.
Reply prepare(ReplicaDisk& disk, const Proposal& proposal);

// The caller vouches that the catalog has decided `transaction`. Does nothing unless that is the intent.
// Returns the state that is now durably applied, or nothing if the refs do not bear it out.
std::optional<State> apply(ReplicaDisk& disk, const std::string& transaction);

// Fenced like `prepare`, and never goes back to an earlier state. The tips that it overwrites go into the
// journal first.
Reply restore(ReplicaDisk& disk, const RestoreRequest& restoration);

// Raises the fence and drops the intent.
Reply fence(ReplicaDisk& disk, const Token& token);

// Drops an intent that could never be applied, and keeps its fence. True if there was one.
bool drop_damaged_intent(ReplicaDisk& disk);

Reply discard(ReplicaDisk& disk, const Token& token, const Token& newest);

} // namespace replica
} // namespace maka::store
