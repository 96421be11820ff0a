// What has happened to a repository: one log, merged from its replicas' journals.
#pragma once

#include "store/commit/replica_states.h"

namespace maka::store {

struct Event {
    JournalEntry entry;
    // For a repair or a move, the node whose replica it concerns.
    std::optional<std::string> node = std::nullopt;
    // For any other event, the nodes whose journals have it.
    NodeNames holders = {};

    // The word that users see: "push" or "settings" for a transaction, and otherwise the note's own kind.
    [[nodiscard]] std::string_view kind() const;
};

// Reads the journals of `nodes`, and returns at most `most` events, newest first. A transaction that was
// prepared and never decided is left out, and so is one that any of the nodes has pruned. Throws only if no
// node answers.
std::vector<Event> history_of(Store& store, const std::string& name, const State& state,
                              const NodeNames& nodes, std::size_t most);

} // namespace maka::store
