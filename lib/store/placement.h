// Which nodes should keep a repository, and moving its replicas there while pushes go on.
#pragma once

#include "store/store.h"

namespace maka::store {

// By weighted rendezvous hashing, so a change of nodes moves few replicas. No two share a zone while another
// zone is free.
NodeNames place(const catalog::Settings& settings, const std::string& placement_key);

struct Move {
    NodeNames joining;
    NodeNames leaving;

    [[nodiscard]] bool empty() const { return joining.empty() && leaving.empty(); }
};

// What brings a repository to where `place` would put it.
Move move_to_placement(const catalog::Settings& settings, const State& state);
// What only takes it off the draining nodes.
Move move_off_draining(const catalog::Settings& settings, const State& state);

// Changes one member at a time, each as a transaction on a majority of both the old and the new list. An old
// copy goes only after the new one has passed `git fsck`, and the others have the commits that the log names.
// Members that have left the store are replaced first, all at once. It can be killed, and planned and run
// again.
void move_replicas(Store& store, const std::string& name, Move move);

} // namespace maka::store
