// One line of a replica's journal, which records who changed which refs.
#pragma once

#include "catalog/model/record.h"
#include "git/objects/history.h"
#include "store/model/ref_table.h"

#include <tuple>

namespace maka::store {

using catalog::State;
using catalog::Token;

enum class NoteKind {
    transaction, // The replica prepared it. The catalog may never have decided it.
    create,
    rename,
    move,
    repair,
    recover,
    // Stands for the entries that a prune has dropped, and has the last one's state. The log leaves those
    // entries out even if another replica still has them, and they are not copied back.
    prune,
};

// The word for it in a journal, on the wire and in `git maka log`.
std::string_view spelling_of(NoteKind kind);

// A `NoteKind`, or a kind that only a later release knows. Such a kind equals no `NoteKind`, and keeps its
// spelling when the entry is shown, copied or written again.
class RecordedKind {
public:
    RecordedKind(NoteKind kind = NoteKind::transaction) : spelling_(spelling_of(kind)) {}
    explicit RecordedKind(std::string spelling) : spelling_(std::move(spelling)) {}

    [[nodiscard]] const std::string& spelling() const { return spelling_; }
    bool operator==(NoteKind kind) const { return spelling_ == spelling_of(kind); }

private:
    std::string spelling_;
};

// Why refs changed, who changed them, and how.
struct Note {
    RecordedKind kind;
    std::string author;
    std::vector<Change> changes;
};

struct JournalEntry {
    State state;
    Note note;
    // In seconds since 1970, by the node's clock.
    std::int64_t time = 0;
};

// True of a repair or a move, which brings one replica to a state and is no transaction.
bool concerns_one_replica(const JournalEntry& entry);

// If the entry tells of a replica's catching up, this removes the changes whose old value is in `dropped`. A
// late repair must not give a commit a longer life than the push that overwrote it.
void forget_in(JournalEntry& entry, const git::IdSet& dropped);
// A key that sorts entries from the oldest to the newest.
std::tuple<Token, std::uint64_t, bool> place_in_history(const JournalEntry& entry);
// False for an empty journal, and for that of an earlier repository of the same name.
bool is_journal_of(const std::string& identity, const std::vector<JournalEntry>& journal);
// Adds the old and new values of the entry's refs to `ids`.
void add_named(const JournalEntry& entry, git::IdSet& ids);

} // namespace maka::store
