// The commit protocol: prepare on the replicas, decide in the catalog, apply on the replicas.
#pragma once

#include "store/commit/replica_states.h"

namespace maka::store {

// A repository under its lease.
class LeasedRepository {
public:
    // Throws `lease_timeout`.
    LeasedRepository(Store& store, std::string name);

    [[nodiscard]] Store& store() const { return store_; }
    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] const Token& token() const { return token_; }
    [[nodiscard]] bool is_valid() const { return lease_->is_valid(); }
    [[nodiscard]] bool confirm() const { return lease_->confirm(); }

    // As it was when the lease was granted, or as this holder has set it since.
    [[nodiscard]] const std::optional<Record>& find_record() const { return record_; }
    // Throws `repository_missing` instead.
    [[nodiscard]] const Record& record() const;
    // The state that would follow the record's, to be filled in.
    [[nodiscard]] State next_state() const;

    // Moves the record on. False if it provably has not and never will: the lease is lost then.
    // Throws `outcome_unknown`.
    [[nodiscard]] bool decide(const Record& next);
    // Throws `lease_lost` instead of returning false.
    void expect_decided(const Record& next);
    // For a repository that is gone. It does nothing if the lease was lost.
    void erase_record();
    // Throws `lease_lost` instead.
    void expect_erased();

    [[noreturn]] void fail_for_lost_lease() const;

    // A failure is only a warning: the lease then runs out by itself.
    void release();

private:
    bool settle_by_reading(const Record& next, const std::string& cause);

    Store& store_;
    std::string name_;
    std::unique_ptr<catalog::Lease> lease_;
    std::optional<Record> record_;
    Token token_;
};

struct Attempt {
    bool is_committed = false;
    // By node: why it has not prepared or, once committed, has not applied.
    std::map<std::string, Reply> shortfalls = {};
    bool has_lost_lease = false;

    [[nodiscard]] bool has(Reply::Kind kind) const;
    [[nodiscard]] std::string describe() const;
};

// Carries `next` through all three steps, on those of `candidates` that are members before or after it.
// If it is not committed, nothing has changed. If it is, a majority of the old members and of the new has
// applied it durably. Throws `outcome_unknown` for anything in between.
Attempt commit(LeasedRepository& leased, const NodeNames& candidates, const State& next,
               std::vector<Change> changes);

// Applies the survey's record wherever it is pending, and marks those replicas as they then are.
void finish_pending(Store& store, ReplicaStates& states);

// Surveys the holder's record, and finishes what is pending. Throws `lease_lost` if the record has moved.
ReplicaStates read_states_under(LeasedRepository& leased, Goal goal);

// Refs that fail the checksum may only be those of an apply that is under way, or that a crash cut short.
// This waits for that or finishes it. True if the replica is sound then.
bool settle(Node& node, const std::string& name);

} // namespace maka::store
