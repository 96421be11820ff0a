// What has happened to a repository, from its replicas' journals.
#pragma once

#include "store/store.h"

namespace maka::store {

struct Event {
    JournalEntry entry;
    // For a repair, which concerns one replica; otherwise empty.
    std::string node = {};

    // "push", "settings", or the note's own kind.
    [[nodiscard]] std::string_view kind() const {
        const Note& note = entry.note;
        return note.kind != "transaction" ? std::string_view(note.kind)
               : note.changes.empty()     ? "settings"
                                          : "push";
    }
};

// A repair or a move, which is not a transaction.
bool concerns_one_replica(const JournalEntry& entry);

// From the journals of `nodes`: at most `most`, newest first. A transaction that was prepared and never
// decided is left out.
std::vector<Event> history_of(Store& store, const std::string& name, const State& state,
                              const NodeNames& nodes, std::size_t most);

// Gives the copy that is being built on `node` the commits that pushes have overwritten, and unless it
// `has_journal` the journal too, so that both outlive the `witnesses`. `refs` are those of `state`.
void carry_history(Store& store, const std::string& name, const State& state, const RefTable& refs,
                   const NodeNames& witnesses, const std::string& node, bool has_journal);

} // namespace maka::store
