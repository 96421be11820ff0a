// How a store is doing, for `status`, `watch` and the dashboard. Looking takes no lease and writes nothing.
#pragma once

#include "store/commit/replica_states.h"
#include "store/replica/reserve.h"

namespace maka::store {

enum class Health { healthy, degraded, no_quorum };
std::string_view name_of(Health health);

struct RepositoryHealth {
    // Of each replica's view it has only the fence, the applied generation, and `is_untidy`.
    ReplicaStates states;
    // Who holds its lease; empty if nobody does.
    std::string holder = {};
    // Why it could not be surveyed, such as `catalog_stale`. Its replicas then count as down.
    std::optional<Error> problem = std::nullopt;

    [[nodiscard]] Health health() const;
    [[nodiscard]] bool has_stale_record() const {
        return problem && problem->fault() == Fault::catalog_stale;
    }
};

struct NodeHealth {
    catalog::NodeEntry entry;
    // Why it is down; empty if it is up.
    std::string problem = {};
    NodeFacts facts = {};
    // How many the records give it.
    std::size_t replicas = 0;

    [[nodiscard]] Room room() const { return room_in(facts.space); }
};

struct StoreHealth {
    std::vector<NodeHealth> nodes;
    // By name.
    std::vector<RepositoryHealth> repositories;
    // No repository was singled out.
    bool is_whole = true;
    // Of an embedded catalog's disk.
    platform::Space catalog_space = {};

    // The worst of the repositories'. A node that is down or short of room degrades the whole store, even if
    // it keeps nothing.
    [[nodiscard]] Health health() const;
    [[nodiscard]] bool is_down(const std::string& node) const;
};

// How to survey each repository.
using StateReader = std::function<ReplicaStates(const std::string& name, const Record& record)>;

// `only`, or else every repository. Removed ones are kept as safe as the rest, so they count.
StoreHealth examine(Store& store, const std::optional<std::string>& only,
                    const StateReader& read_states = nullptr);

// The records of `only`, or else of every repository that is not gone.
std::map<std::string, Record> select_records(Store& store, const std::optional<std::string>& only);

std::string replica_path(const catalog::Settings& settings, const std::string& node, const std::string& name);

} // namespace maka::store
