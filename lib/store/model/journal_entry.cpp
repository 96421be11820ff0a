#include "store/model/journal_entry.h"

namespace maka::store {

bool concerns_one_replica(const JournalEntry& entry) {
    return entry.note.kind == "repair" || entry.note.kind == "move";
}

std::tuple<Token, std::uint64_t, bool> place_in_history(const JournalEntry& entry) {
    return {entry.state.token, entry.state.generation, concerns_one_replica(entry)};
}

void forget_in(JournalEntry& entry, const git::IdSet& dropped) {
    if (concerns_one_replica(entry) || entry.note.kind == "recover") {
        std::erase_if(entry.note.changes,
                      [&](const Change& change) { return change.from && dropped.contains(change.from->id); });
    }
}

bool is_journal_of(const std::string& identity, const std::vector<JournalEntry>& journal) {
    return !journal.empty() && journal.back().state.identity == identity;
}

void add_named(const JournalEntry& entry, git::IdSet& ids) {
    for (const Change& change : entry.note.changes) {
        for (const std::optional<Target>& target : {change.from, change.to}) {
            if (target) {
                ids.insert(target->id);
            }
        }
    }
}

} // namespace maka::store
