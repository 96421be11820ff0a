// A replica's journal: one line for each transaction that it has prepared, and for each time it was restored.
#pragma once

#include "store/model/node.h"

namespace maka::store {

// The caller holds the replica's lock, and syncs the file.
void append_to_journal(const std::string& path, const State& state, const Note& note);
void append_to_journal(const std::string& path, const std::vector<JournalEntry>& entries);

// The last `most` entries, oldest first. A line that is torn or damaged is left out.
std::vector<JournalEntry> read_journal(const std::string& path, std::size_t most = SIZE_MAX);

// Whether the journal was begun in format 1, and not rewritten since.
bool has_lines_without_checksum(const std::string& path);

// Replaces the whole journal durably. The caller holds the replica's lock.
void replace_journal(const std::string& path, const std::vector<JournalEntry>& entries);

} // namespace maka::store
