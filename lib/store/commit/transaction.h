// The commit protocol: prepare on the replicas, decide in the catalog, apply on the replicas.
#pragma once

#include "store/commit/replica_states.h"

namespace maka::store {

enum class Decision {
    committed,
    lease_lost, // The record provably has not moved on, and never will by this attempt.
};

// A repository under its lease. Making one waits for the lease, and destroying one releases it.
class LeasedRepository {
public:
    // Throws `lease_timeout`.
    LeasedRepository(Store& store, std::string name);

    [[nodiscard]] Store& store() const { return store_; }
    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] const Token& token() const { return token_; }
    [[nodiscard]] bool is_valid() const { return lease_->is_valid(); }
    [[nodiscard]] bool confirm() const { return lease_->confirm(); }

    // The record as it was when the lease was granted, or as this holder has set it since.
    [[nodiscard]] const std::optional<Record>& find_record() const { return record_; }
    // Like `find_record`, but throws `repository_missing` if there is none.
    [[nodiscard]] const Record& record() const;
    // The state that would follow the record's, to be filled in.
    [[nodiscard]] State next_state() const;

    // Moves the record on. Throws `outcome_unknown` if the catalog cannot show whether it has.
    [[nodiscard]] Decision decide(const Record& next);
    // Like `decide`, but throws `lease_lost` unless it commits.
    void expect_decided(const Record& next);
    // Removes the record of a repository that is gone. Does nothing if the lease was lost.
    void erase_record();
    // Like `erase_record`, but throws `lease_lost` if the lease was lost.
    void expect_erased();

    [[noreturn]] void fail_for_lost_lease() const;

    // A failure is only a warning: the lease then runs out by itself.
    void release();

private:
    Decision settle_by_reading(const Record& next, const std::string& cause);

    Store& store_;
    std::string name_;
    std::unique_ptr<catalog::Lease> lease_;
    std::optional<Record> record_;
    Token token_;
};

// For a change that a majority has taken: which members lack it and why, in words. There is no value if every
// member has it.
using LaggingNodes = std::optional<std::string>;

// How one run of `commit` went.
struct Attempt {
    bool is_committed = false;
    // By node: why it has not prepared or, once committed, has not applied.
    std::map<std::string, Reply> shortfalls = {};
    bool has_lost_lease = false;

    [[nodiscard]] bool has(Reply::Kind kind) const;
    // The shortfalls in words.
    [[nodiscard]] std::string describe() const;
    [[nodiscard]] LaggingNodes lagging_nodes() const {
        return shortfalls.empty() ? std::nullopt : LaggingNodes(describe());
    }
};

// Carries `next` through all three steps, on those of `candidates` that are members before or after it.
// If it is not committed, nothing has changed. If it is, a majority of the old members and of the new has
// applied it durably. Throws `outcome_unknown` for anything in between. The journals name `author`, or else
// the store's own.
Attempt commit(LeasedRepository& leased, const NodeNames& candidates, const State& next,
               std::vector<Change> changes, const std::optional<std::string>& author = std::nullopt);

// Applies the record in `states` wherever it is pending, and marks those replicas as they then are.
void finish_pending(Store& store, ReplicaStates& states);

// Reads how the replicas stand to the holder's record, and finishes what is pending. Throws `lease_lost` if
// the record has moved.
ReplicaStates read_states_under(LeasedRepository& leased, Goal goal);

// Refs that fail the checksum may only be those of an apply that is under way, or that a crash cut short.
// This waits for that apply or finishes it, and then tells whether the replica's refs match its state.
bool is_sound_after_settling(Node& node, const std::string& name);

} // namespace maka::store
