// Which nodes should keep a repository.
#pragma once

#include "store/model/node.h"

namespace maka::store {

// Chooses the nodes by weighted rendezvous hashing, so a change of nodes moves few replicas. No two replicas
// share a zone while another zone is free.
NodeNames place(const catalog::Settings& settings, const std::string& placement_key);

struct Move {
    NodeNames joining;
    NodeNames leaving;

    [[nodiscard]] bool empty() const { return joining.empty() && leaving.empty(); }
};

Move move_between(const State& state, const NodeNames& target);
// The move that brings a repository to where `place` would put it.
Move move_to_placement(const catalog::Settings& settings, const State& state);
// The move that only takes a repository off the draining nodes.
Move move_off_draining(const catalog::Settings& settings, const State& state);

// The members that are not nodes of the store. Earlier releases could leave such a record behind. A move
// replaces them, and `add_node` and `replace_node` take one in again.
NodeNames departed_members(const catalog::Settings& settings, const State& state);

} // namespace maka::store
