// Users of the repository, and the history of what they were told.
#pragma once

#include "cluster.h"
#include "history.h"
#include "store/commit/replica_states.h"

namespace maka::simulation {

class Clients {
public:
    Clients(World& world, Cluster& cluster) : world_(world), cluster_(cluster) {}

    // Each returns the command's error.
    std::optional<Error> read();
    std::optional<Error> push();
    std::optional<Error> set_head();

    // A restored catalog cannot tell that a replica which matches it is out of date.
    void set_catalog_stale(bool is_stale);
    // A read may show a push that is decided but not yet acknowledged, and `recover` may drop such a push.
    // The last operation must be a read, which shows what was kept.
    void excuse_reads_of_dropped_pushes();

    [[nodiscard]] History history() const;

    static constexpr const char* first_head = "refs/heads/main";

private:
    struct Entry {
        Operation operation;
        // For a read that `recover` may overrule: the transaction that it showed.
        std::string shown = {};
    };

    std::int64_t tick() { return ++ticks_; }
    void record(Operation operation, std::string shown = {});
    void check_majority_read(const store::ReplicaStates& states, const store::State& acknowledged);
    void record_read(std::int64_t start, const store::State& state, const store::RefTable& refs,
                     bool is_firm);

    World& world_;
    Cluster& cluster_;
    std::vector<Entry> entries_;
    std::int64_t ticks_ = 0;
    std::int64_t stale_until_ = 0;
    std::optional<store::RefTable> seen_earlier_;
};

} // namespace maka::simulation
