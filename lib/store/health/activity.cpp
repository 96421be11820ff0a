#include "store/health/activity.h"

#include "platform/base/log.h"
#include "platform/base/text.h"
#include "store/commit/each_replica.h"

#include <algorithm>

namespace maka::store {
namespace {

struct LastEntry {
    std::int64_t time = 0;
    bool is_repair = false;
};

std::string signature_of(const ReplicaStates& states) {
    std::string signature = states.record.state.transaction;
    for (const Replica& replica : states.replicas) {
        signature += concat(" ", name_of(replica.condition), replica.view.fence.text());
    }
    return signature;
}

std::vector<Event> readable_history(Store& store, const ReplicaStates& states, std::size_t most) {
    try {
        return history_of(store, states.name, states.record.state, states.record.state.members, most);
    } catch (const Error& error) {
        log::debug("history", {{"repository", states.name}, {"cause", error.what()}});
        return {};
    }
}

} // namespace

void Activity::read_last_entries(Store& store, const StoreHealth& health) {
    std::map<std::string, Known> known;
    std::map<std::string, Record> changed;
    for (const RepositoryHealth& repository : health.repositories) {
        const ReplicaStates& states = repository.states;
        Known& entry = known[states.name] = std::move(known_[states.name]);
        if (const std::string signature = signature_of(states); entry.signature != signature) {
            entry.signature = signature;
            entry.events.reset();
            changed.emplace(states.name, states.record);
        }
    }
    known_ = std::move(known);

    const auto last_entries =
        ask_each_replica(store, changed, [](Node& node, const std::string&, const std::string& name) {
            const std::vector<JournalEntry> last = node.admin().journal(name, 1);
            return last.empty() ? LastEntry()
                                : LastEntry{last.back().time, concerns_one_replica(last.back())};
        });
    for (const auto& [name, answers] : last_entries) {
        Known& entry = known_.at(name);
        for (const auto& [node, last] : answers.values) {
            // Behind a repair there may be a push that no other replica tells of.
            entry.last_change = std::max(entry.last_change, last.time);
            entry.last_repair = std::max(entry.last_repair, last.is_repair ? last.time : 0);
        }
    }
}

std::vector<RecentEvent> Activity::latest(Store& store, const StoreHealth& health, List list,
                                          std::set<std::string>& consulted) {
    const bool wants_repairs = list == List::repairs;
    std::vector<std::pair<std::int64_t, const ReplicaStates*>> candidates;
    for (const RepositoryHealth& repository : health.repositories) {
        const Known& entry = known_.at(repository.states.name);
        if (const std::int64_t time = wants_repairs ? entry.last_repair : entry.last_change; time > 0) {
            candidates.emplace_back(time, &repository.states);
        }
    }
    std::ranges::stable_sort(candidates, std::greater(),
                             [](const auto& candidate) { return candidate.first; });
    // After a disk has been filled again, every repository's last entry is a repair.
    candidates.resize(std::min(candidates.size(), 4 * most_));

    std::vector<RecentEvent> recent;
    for (const auto& [time, states] : candidates) {
        if (recent.size() == most_ && recent.back().event.entry.time >= time) {
            break;
        }
        Known& entry = known_.at(states->name);
        consulted.insert(states->name);
        if (!entry.events) {
            entry.events = readable_history(store, *states, 2 * most_);
        }
        for (const Event& event : *entry.events) {
            if (event.node) {
                entry.last_repair = std::max(entry.last_repair, event.entry.time);
            }
            if (event.node.has_value() == wants_repairs) {
                recent.push_back({states->name, event});
            }
        }
        std::ranges::stable_sort(recent, std::greater(),
                                 [](const RecentEvent& one) { return one.event.entry.time; });
        recent.resize(std::min(recent.size(), most_));
    }
    return recent;
}

Activity::Recent Activity::look(Store& store, const StoreHealth& health) {
    read_last_entries(store, health);
    std::set<std::string> consulted;
    Recent recent{latest(store, health, List::changes, consulted),
                  latest(store, health, List::repairs, consulted)};
    for (auto& [name, entry] : known_) {
        if (!consulted.contains(name)) {
            entry.events.reset();
        }
    }
    return recent;
}

} // namespace maka::store
