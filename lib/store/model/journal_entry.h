// One line of a replica's journal.
#pragma once

#include "catalog/model/record.h"
#include "git/objects/history.h"
#include "store/model/ref_table.h"

#include <tuple>

namespace maka::store {

using catalog::State;
using catalog::Token;

// Why refs changed, for the replica's journal.
struct Note {
    // "transaction" for one that was prepared, and perhaps never decided; else "create", "rename", "move",
    // "repair" or "recover".
    std::string kind;
    std::string author;
    std::vector<Change> changes;
};

struct JournalEntry {
    State state;
    Note note;
    // In seconds since 1970, by the node's clock.
    std::int64_t time = 0;
};

// A repair or a move, which is not a transaction.
bool concerns_one_replica(const JournalEntry& entry);

// Stands for the entries that a prune has dropped, and has the last one's state. So the log leaves those out
// though another replica still has them, and they are not copied back.
constexpr std::string_view horizon_kind = "prune";
// Takes the old values that `dropped` has out of an entry that tells of one replica's catching up: a late
// repair must not give a commit a longer life than the push that overwrote it.
void forget_in(JournalEntry& entry, const git::IdSet& dropped);
// Sorts entries by age.
std::tuple<Token, std::uint64_t, bool> place_in_history(const JournalEntry& entry);
// False for the journal of an earlier repository of the same name.
bool is_journal_of(const std::string& identity, const std::vector<JournalEntry>& journal);
// Adds the old and new values of its refs.
void add_named(const JournalEntry& entry, git::IdSet& ids);

} // namespace maka::store
