#include "store/commit/event_log.h"

#include <algorithm>

namespace maka::store {

std::string_view Event::kind() const {
    const Note& note = entry.note;
    if (note.kind == NoteKind::transaction) {
        return note.changes.empty() ? "settings" : "push";
    }
    return note.kind.spelling();
}

std::vector<Event> history_of(Store& store, const std::string& name, const State& state,
                              const NodeNames& nodes, std::size_t most) {
    // Some entries are not shown, so it reads more.
    const std::size_t most_read = std::min<std::size_t>(most, SIZE_MAX / 4) * 2 + 16;
    auto journals = store.ask(nodes, [name, most_read](Node& node, const std::string&) {
        return node.admin().journal(name, most_read);
    });
    if (journals.values.empty() && !journals.failures.empty()) {
        throw Error(journals.failures.begin()->second);
    }
    std::erase_if(journals.values,
                  [&](const auto& journal) { return !is_journal_of(state.identity, journal.second); });
    // A replica prepares only what follows a decided state, and is restored only to one.
    std::set<std::string> decided{state.transaction};
    decltype(place_in_history({})) horizon;
    for (const auto& [node, entries] : journals.values) {
        for (const JournalEntry& entry : entries) {
            decided.insert(entry.state.previous_transaction);
            if (entry.note.kind == NoteKind::prune) {
                horizon = std::max(horizon, place_in_history(entry));
            }
        }
    }
    std::vector<Event> events;
    std::map<std::string, std::size_t> positions;
    git::IdSet dropped;
    for (auto& [node, entries] : journals.values) {
        for (JournalEntry& entry : entries) {
            forget_in(entry, dropped);
            if (place_in_history(entry) <= horizon) {
                add_named(entry, dropped);
            } else if (concerns_one_replica(entry)) {
                events.push_back({std::move(entry), node});
            } else if (decided.contains(entry.state.transaction)) {
                const auto [position, is_new] = positions.try_emplace(entry.state.transaction, events.size());
                if (is_new) {
                    events.push_back({std::move(entry)});
                }
                events[position->second].holders.push_back(node);
            }
        }
    }
    std::ranges::stable_sort(events, std::greater(),
                             [](const Event& event) { return place_in_history(event.entry); });
    events.resize(std::min(events.size(), most));
    return events;
}

} // namespace maka::store
