// What has happened to a repository, from its replicas' journals.
#pragma once

#include "git/objects/history.h"
#include "store/commit/replica_states.h"

namespace maka::store {

struct Event {
    JournalEntry entry;
    // For a repair, which concerns one replica; otherwise empty.
    std::string node = {};
    // Otherwise, the nodes whose journals have it.
    NodeNames holders = {};

    // "push", "settings", or the note's own kind.
    [[nodiscard]] std::string_view kind() const {
        const Note& note = entry.note;
        return note.kind != "transaction" ? std::string_view(note.kind)
               : note.changes.empty()     ? "settings"
                                          : "push";
    }
};

// From the journals of `nodes`: at most `most`, newest first. A transaction that was prepared and never
// decided is left out, and so is one that any of them has pruned.
std::vector<Event> history_of(Store& store, const std::string& name, const State& state,
                              const NodeNames& nodes, std::size_t most);

constexpr std::string_view repair_hint = "git maka verify <store> --objects || git maka repair <store>";

struct HistoryTransfer {
    // A decided state, and its refs, whose objects the target has.
    State state;
    RefTable refs;
    NodeNames witnesses;
    // To the copy that is being built, instead of the replica.
    bool is_rebuild = false;
    // The target has the history up to this generation.
    std::uint64_t after_generation = 0;
    bool only_if_small = false;
};

// Gives `node` the journal entries that it lacks and the commits that they name, each from any witness that
// has it. What cannot be copied is only a warning, since the refs matter more. False if it was only to do a
// small job, and this is not one.
bool copy_history(Store& store, const std::string& name, const std::string& node, const HistoryTransfer& job);

// Does that for each usable replica but the one on `leaving`, from all that are up. The caller holds the
// lease.
void share_history(Store& store, const ReplicaStates& states, const std::string& leaving = {});

// The same, under a lease of its own, which it takes only if some replica lacks something. Returns the nodes
// that gained.
NodeNames mend_history(Store& store, ReplicaStates states);

// Sees to it that the replica on `leaving`, which need not be a member, can go: it copies each commit that
// the log names and only that replica has to the usable others. Throws if it cannot.
void rescue_history(Store& store, const ReplicaStates& states, const std::string& leaving);

} // namespace maka::store
