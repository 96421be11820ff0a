// The latest pushes and repairs of a whole store. It remembers what it has read, so a later look reads only
// the journals that have grown.
#pragma once

#include "store/commit/event_log.h"
#include "store/health/health.h"

namespace maka::store {

struct RecentEvent {
    std::string repository;
    Event event;
};

class Activity {
public:
    // Both lists are newest first. Repairs have a list of their own, or pushes would crowd them out.
    struct Recent {
        std::vector<RecentEvent> changes;
        std::vector<RecentEvent> repairs;
    };

    // Each list will have at most `most` events.
    explicit Activity(std::size_t most) : most_(most) {}

    Recent look(Store& store, const StoreHealth& health);

private:
    enum class List { changes, repairs };

    // What earlier looks have found out about one repository.
    struct Known {
        // Differs once a replica has been written to.
        std::string signature;
        std::int64_t last_change = 0;
        std::int64_t last_repair = 0;
        // Kept only while the repository is among the latest.
        std::optional<std::vector<Event>> events;
    };

    void read_last_entries(Store& store, const StoreHealth& health);
    std::vector<RecentEvent> latest(Store& store, const StoreHealth& health, List list,
                                    std::set<std::string>& consulted);

    std::size_t most_;
    std::map<std::string, Known> known_;
};

} // namespace maka::store
