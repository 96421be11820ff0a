#include "store/model/journal_entry.h"

namespace maka::store {

std::string_view spelling_of(NoteKind kind) {
    switch (kind) {
    case NoteKind::create:
        return "create";
    case NoteKind::rename:
        return "rename";
    case NoteKind::move:
        return "move";
    case NoteKind::repair:
        return "repair";
    case NoteKind::recover:
        return "recover";
    case NoteKind::prune:
        return "prune";
    case NoteKind::transaction:
        break;
    }
    return "transaction";
}

bool concerns_one_replica(const JournalEntry& entry) {
    return entry.note.kind == NoteKind::repair || entry.note.kind == NoteKind::move;
}

std::tuple<Token, std::uint64_t, bool> place_in_history(const JournalEntry& entry) {
    return {entry.state.token, entry.state.generation, concerns_one_replica(entry)};
}

void forget_in(JournalEntry& entry, const git::IdSet& dropped) {
    if (concerns_one_replica(entry) || entry.note.kind == NoteKind::recover) {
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
