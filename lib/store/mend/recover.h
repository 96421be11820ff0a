// Rebuilds a lost or stale catalog from the nodes.
//
// A push is acknowledged once a majority has applied it, so any majority of the members includes one that has
// every acknowledged push. An intent proves nothing: it may never have been decided.
#pragma once

#include "store/commit/catch_up.h"

namespace maka::store {

struct RecoveryPlan {
    // The nodes that are there.
    std::vector<catalog::NodeEntry> nodes;
    NodeNames lost = {};
    // The newest settings that the directory or a node remembers. They stand in for older ones in the
    // catalog.
    std::optional<catalog::Settings> remembered = std::nullopt;
    // The number of replicas to use if there are no settings anywhere.
    std::size_t replicas = 3;
    bool accept_data_loss = false;
    // The new epoch is above this too.
    std::uint64_t last_epoch_of_removal = 0;
    std::function<void(std::size_t done, std::size_t total)> on_progress = [](std::size_t, std::size_t) {};
};

struct Recovered {
    std::string name;
    // The generation of the adopted state; zero if no replica was good. The record is then as it was, or
    // erased if no node has a replica at all.
    std::uint64_t generation = 0;
    // Describes what may be lost, if anything can be.
    std::optional<std::string> risk = std::nullopt;
    // Members that `repair` has yet to bring back, and why.
    std::optional<std::string> lagging_nodes = std::nullopt;
    // Too few of its replicas could be written, so it has to be recovered again.
    std::optional<Error> failure = std::nullopt;
};

// Throws `data_loss`, before it changes anything, if some repository lacks more than a minority of its
// members, or would go back behind a state that a majority must have had. It can be killed and run again.
std::vector<Recovered> recover(Store& store, const RecoveryPlan& plan);

} // namespace maka::store
