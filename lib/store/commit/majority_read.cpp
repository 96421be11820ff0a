#include "store/commit/majority_read.h"

#include <algorithm>

namespace maka::store {
namespace {

// Each round after the first follows a change of members, or a push that moved refs while they were read.
constexpr int most_rounds = 8;

std::size_t votes_needed(const State& state) {
    return state.majority();
}

// A first guess at the members. Their names cannot be worked out: a rename moves nothing.
std::optional<State> newest_claim(Store& store, const std::string& name) {
    const auto answers = store.ask(
        store.node_names(),
        [name](Node& node, const std::string&) { return node.inspect(name, Detail::states).applied; },
        {.counts = [](const std::optional<State>& state) { return state.has_value(); },
         .suffice = [](const NodeNames& voters) { return !voters.empty(); },
         .is_read = true});
    std::optional<State> newest;
    for (const auto& [node, state] : answers.values) {
        newest = state && is_newer(*state, newest) ? state : newest;
    }
    return newest;
}

Views views_of_members(Store& store, const std::string& name, const State& state) {
    return store
        .ask(state.members,
             [name](Node& node, const std::string&) { return node.inspect(name, Detail::refs); },
             {.counts = [](const ReplicaView& view) { return sound_state_of(view).has_value(); },
              .suffice = [&](const NodeNames& voters) { return voters.size() >= votes_needed(state); },
              .is_read = true})
        .values;
}

ReplicaStates states_of(const std::string& name, const State& state, const Views& views) {
    ReplicaStates states{name, {state}};
    for (const auto& [node, view] : views) {
        if (sound_state_of(view) == state) {
            states.replicas.push_back({node, Condition::current});
            states.refs = view.refs;
        }
    }
    return states;
}

} // namespace

std::optional<State> sound_state_of(const ReplicaView& view) {
    if (view.is_consistent()) {
        return view.applied;
    }
    return view.intent && view.intent->checksum == view.checksum ? view.intent : std::nullopt;
}

bool is_newer(const State& state, const std::optional<State>& other) {
    return !other || std::tie(state.token, state.generation) > std::tie(other->token, other->generation);
}

std::optional<ReplicaStates> read_states_by_majority(Store& store, const std::string& name) {
    std::optional<State> guess = newest_claim(store, name);
    for (int round = 0; guess && round < most_rounds; ++round) {
        const Views views = views_of_members(store, name, *guess);
        std::optional<State> newest;
        std::vector<State> votes;
        for (const auto& [node, view] : views) {
            if (const std::optional<State> state = sound_state_of(view)) {
                votes.push_back(*state);
                newest = is_newer(*state, newest) ? state : newest;
            }
        }
        if (newest && newest->members != guess->members && is_newer(*newest, guess)) {
            guess = newest;
        } else if (newest && newest->identity == guess->identity &&
                   static_cast<std::size_t>(std::ranges::count(votes, newest->identity, &State::identity)) >=
                       votes_needed(*guess)) {
            return newest->is_gone ? std::nullopt : std::optional(states_of(name, *newest, views));
        } else if (views.size() < votes_needed(*guess)) {
            break;
        }
    }
    return std::nullopt;
}

} // namespace maka::store
