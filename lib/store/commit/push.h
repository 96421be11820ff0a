// A push to a store, and the other changes that are transactions like one.
#pragma once

#include "git/objects/history.h"
#include "store/commit/catch_up.h"
#include "store/model/repository_rules.h"

namespace maka::store {

// Reads the record and the replicas, and catches up those that are behind. It returns only once a majority
// has durably applied the record, since git may then report "up to date". Otherwise it throws `no_quorum`.
ReplicaStates read_states_for_push(Store& store, const std::string& name);

// `receive::judge`, by the record's policy and by what the hosts allow this key.
std::vector<receive::Judgement> judge_pushes(const ReplicaStates& states,
                                             std::span<const receive::Candidate> batch);

struct Pushed {
    receive::Judgement judgement;
    LaggingNodes lagging_nodes = std::nullopt;
    // By node, if objects were sent.
    std::map<std::string, Receipt> receipts = {};
};

// Throws `repository_replaced` unless both are of one repository.
void expect_same_identity(const ReplicaStates& listed, const ReplicaStates& states);

Error history_does_not_join(const std::string& name, std::string_view cause, std::string hint);

// Asked when replicas lack objects that were to be sent: which of these commits have history that is cut off.
using CutOffFinder =
    std::function<git::IdSet(const ReplicaStates& states, const std::vector<git::ObjectId>& tips)>;

// Judges the push against `listed`, which is from `read_states_for_push`; sends its objects; and commits it
// under the lease, where it is judged again if the record has moved. It starts over after a passing failure.
//
// The accepted refs form one transaction, which a majority has durably applied when this returns. If it
// throws anything but `outcome_unknown`, no ref has changed.
Pushed push(Store& store, ReplicaStates listed, receive::Candidate candidate, const ObjectSource& source,
            const CutOffFinder& find_cut_off = nullptr, const receive::Principal& principal = {});

// Fills in the next state. It is called under the lease, with the replicas as they are then.
using StateChange = std::function<void(State& next, LeasedRepository& leased, const ReplicaStates& states)>;

// Changes HEAD, the policy or the members. `change` may be called more than once.
LaggingNodes change_state(Store& store, const std::string& name, const StateChange& change);

} // namespace maka::store
