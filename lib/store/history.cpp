#include "store/history.h"

#include <algorithm>

#include "git/history.h"
#include "platform/log.h"
#include "platform/text.h"

namespace maka::store {

bool concerns_one_replica(const JournalEntry& entry) {
    return entry.note.kind == "repair" || entry.note.kind == "move";
}

std::vector<Event> history_of(Store& store, const std::string& name, const State& state,
                              const NodeNames& nodes, std::size_t most) {
    // Some entries are not shown, so it reads more.
    const std::size_t most_read = std::min<std::size_t>(most, SIZE_MAX / 4) * 2 + 16;
    auto journals = store.ask(nodes, [name, most_read](Node& node, const std::string&) {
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

void carry_history(Store& store, const std::string& name, const State& state, const RefTable& refs,
                   const NodeNames& witnesses, const std::string& node, bool has_journal) {
    std::vector<JournalEntry> entries;
    git::IdSet overwritten;
    for (Event& event : history_of(store, name, state, witnesses, SIZE_MAX)) {
        if (concerns_one_replica(event.entry)) {
            continue;
        }
        for (const Change& change : event.entry.note.changes) {
            if (change.from) {
                overwritten.insert(change.from->id);
            }
        }
        entries.push_back(std::move(event.entry));
    }
    std::ranges::reverse(entries);
    const Destination copy{state.identity, state.hash, true};
    if (!entries.empty() && !has_journal) {
        store.ask_one(node, [=](Node& target) {
            target.upkeep().start_journal(name, copy, entries);
            return true;
        });
    }
    const Order order{.wanted = {overwritten.begin(), overwritten.end()},
                      .held = refs,
                      .scope = Order::Scope::where_present};
    for (auto witness = witnesses.begin(); !overwritten.empty() && witness != witnesses.end(); ++witness) {
        try {
            const auto cargo =
                store.ask_one(*witness, [=](Node& source) { return source.collect(name, order); });
            store.ask_one(node, [=](Node& target) { return target.receive(name, copy, *cargo); });
            return;
        } catch (const Error& error) {
            log::warning(concat("the overwritten commits of ", quote(name), " could not be copied from ",
                                *witness, ": ", error.what()));
        }
    }
}

} // namespace maka::store
