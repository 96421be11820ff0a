#include "store/history.h"

#include <algorithm>

namespace maka::store {

bool concerns_one_replica(const JournalEntry& entry) {
    return entry.note.kind == "repair" || entry.note.kind == "move";
}

std::vector<Event> history_of(Store& store, const std::string& name, const State& state, std::size_t most) {
    // Some entries are not shown, so it reads more.
    const std::size_t most_read = std::min<std::size_t>(most, SIZE_MAX / 4) * 2 + 16;
    auto journals = store.ask(state.members, [name, most_read](Node& node, const std::string&) {
        return node.upkeep().journal(name, most_read);
    });
    if (journals.values.empty() && !journals.failures.empty()) {
        throw Error(journals.failures.begin()->second);
    }
    // A replica prepares only what follows a decided state, and is restored only to one.
    std::set<std::string> decided{state.transaction};
    for (const auto& [node, entries] : journals.values) {
        for (const JournalEntry& entry : entries) {
            decided.insert(entry.state.previous_transaction);
        }
    }
    std::vector<Event> events;
    for (auto& [node, entries] : journals.values) {
        for (JournalEntry& entry : entries) {
            if (concerns_one_replica(entry)) {
                events.push_back({std::move(entry), node});
            } else if (decided.erase(entry.state.transaction) > 0) {
                events.push_back({std::move(entry)});
            }
        }
    }
    std::ranges::stable_sort(events, std::greater(), [](const Event& event) {
        return std::pair(event.entry.state.token, !event.node.empty());
    });
    events.resize(std::min(events.size(), most));
    return events;
}

} // namespace maka::store
