// How a store is doing, for `status`, `watch` and the dashboard. Looking takes no lease and writes nothing.
#pragma once

#include "store/commit/replica_states.h"
#include "store/replica/reserve.h"

namespace maka::store {

enum class Health { healthy, degraded, no_quorum };
std::string_view name_of(Health health);

struct RepositoryHealth {
    // Each replica's view has only the fence, the applied generation, the obstacle and `needs_tidying`.
    ReplicaStates states;
    // Who holds its lease, if anyone does.
    std::optional<std::string> holder = std::nullopt;
    // Why its replicas could not be read, such as `catalog_stale`. They then count as down.
    std::optional<Error> problem = std::nullopt;

    [[nodiscard]] Health health() const;
    [[nodiscard]] bool has_stale_record() const {
        return problem && problem->fault() == Fault::catalog_stale;
    }
};

struct NodeHealth {
    catalog::NodeEntry entry;
    // Set if the node is down, and says why.
    std::optional<std::string> problem = std::nullopt;
    NodeFacts facts = {};
    // How many repositories have it as a member.
    std::size_t replicas = 0;

    [[nodiscard]] Room room() const { return room_in(facts.space); }
};

struct StoreHealth {
    std::vector<NodeHealth> nodes;
    // Sorted by name.
    std::vector<RepositoryHealth> repositories;
    // No repository was singled out.
    bool is_whole = true;
    // The space on an embedded catalog's disk.
    platform::Space catalog_space = {};

    // The worst health of any repository. A node that is down or short of room degrades the whole store, even
    // if it keeps nothing.
    [[nodiscard]] Health health() const;
    [[nodiscard]] bool is_down(const std::string& node) const;
};

// Reads one repository's replicas in place of `read_replica_states`, as `verify` does.
using StateReader = std::function<ReplicaStates(const std::string& name, const Record& record)>;

// Examines `only`, or else every repository. Removed ones are kept as safe as the rest, so they count.
StoreHealth examine(Store& store, const std::optional<std::string>& only,
                    const StateReader& read_states = nullptr);

// The records of `only`, or else of every repository that is not gone.
std::map<std::string, Record> select_records(Store& store, const std::optional<std::string>& only);

// Where a replica is, for display. Empty if its node is lost or unknown.
std::string replica_path(const catalog::Settings& settings, const std::string& node, const std::string& name);

} // namespace maka::store
