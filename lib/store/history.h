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

// At most `most`, newest first. A transaction that was prepared and never decided is left out.
std::vector<Event> history_of(Store& store, const std::string& name, const State& state, std::size_t most);

} // namespace maka::store
