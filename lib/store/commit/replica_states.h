// A repository's record, and how each replica stands to it. Truth is the record, never a vote among replicas.
// Reading them takes no lease, waits for no writer and writes nothing.
#pragma once

#include "store/commit/store.h"

namespace maka::store {

enum class Condition {
    current,
    pending, // It holds the intent of the record's transaction, which is as good as current.
    behind,
    damaged,
    down,
    ahead,     // It has moved on since the record was read.
    read_only, // Only `examine` finds this: it is current, but would refuse a push.
};

std::string_view name_of(Condition condition);

struct Replica {
    std::string node;
    Condition condition;
    // Why it is not current, in words.
    std::string note = {};
    ReplicaView view = {};
    // The fault of the call that found it down.
    std::optional<Fault> fault = std::nullopt;

    static Replica down(std::string node, const Error& error) {
        return {std::move(node), Condition::down, error.what(), {}, error.fault()};
    }

    [[nodiscard]] bool is_usable() const {
        return condition == Condition::current || condition == Condition::pending;
    }
};

struct ReplicaStates {
    std::string name;
    Record record;
    // The members, those on this host first, and otherwise from a random one on so that reads are spread.
    // A read that the replicas on this host can answer leaves the others out.
    std::vector<Replica> replicas = {};
    // The record's refs, from a usable replica whose computed checksum equals the record's.
    std::optional<RefTable> refs = std::nullopt;
    // The record had not moved when the replicas were read, so what does not match it really is behind.
    bool is_settled = true;

    [[nodiscard]] std::size_t count(Condition condition) const;
    [[nodiscard]] NodeNames nodes_where(const std::function<bool(const Replica&)>& holds) const;
    [[nodiscard]] std::size_t usable() const { return count(Condition::current) + count(Condition::pending); }
    [[nodiscard]] bool has_quorum() const {
        return usable() + count(Condition::ahead) >= record.state.majority();
    }
    // Throws `no_quorum` if no replica had the record's refs.
    [[nodiscard]] const RefTable& expect_refs() const;
    // Throws `no_quorum` or `disk_full`, naming each replica that is not usable.
    [[noreturn]] void fail_for_quorum(std::string_view problem) const;
};

// What `read_replica_states` waits for.
enum class Goal {
    read,   // One usable replica, and the refs.
    write,  // A majority, and the refs.
    report, // Every replica.
};

// Finds a replica's condition by comparing its view, read with `detail`, with the record.
Replica judge_replica(const Record& record, const std::string& node, ReplicaView view, Detail detail);

// The result may fall short of the goal, which the caller must check. Throws `repository_missing`,
// `catalog_stale` and `catalog_moved`. A read that cannot have the catalog goes by a majority of the replicas
// instead, and warns.
ReplicaStates read_replica_states(Store& store, const std::string& name, Goal goal);
// Starts from a record that the caller has just read.
ReplicaStates read_replica_states(Store& store, const std::string& name, Record record, Goal goal);

} // namespace maka::store
