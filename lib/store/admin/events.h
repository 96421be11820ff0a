// What work on a whole store tells its caller as it goes. The caller chooses the words. In a dry run an event
// says what would be done.
#pragma once

#include "platform/base/error.h"
#include "store/model/node_admin.h"
#include "store/model/placement.h"

#include <set>
#include <variant>

namespace maka::store {

enum class Phase {
    backing_up,
    finishing,
    moving,
    packing,
    purging,
    recovering,
    repairing,
    restoring,
    verifying,
    watching
};

namespace event {

struct Progress {
    Phase phase;
    std::size_t done;
    std::size_t total;
};

// The work ends here, with an exception.
struct Aborted {};

// The work goes on with the next repository or node.
struct Failed {
    // The name of the repository or node.
    std::string subject;
    Error error;
};

// A check of objects could not run. That says nothing against the replicas.
struct CheckFailed {
    Error error;
};

struct Verified {
    std::string repository;
    std::size_t damaged_replicas;
};

struct Repaired {
    std::string repository;
    std::set<std::string> nodes;
};

// The gaps in these nodes' journals were filled.
struct LogRepaired {
    std::string repository;
    NodeNames nodes;
};

struct Packed {
    std::string repository;
    std::string node;
    Compaction how;
    Compacted result;
};

// A rename or removal that had been cut off is finished.
struct LeftoversCleared {
    std::string repository;
};

// A node that is no longer a member has lost its copy.
struct OldCopyCleared {
    std::string repository;
    std::string node;
};

struct Moved {
    std::string repository;
    Move move;
};

// The node's stamp was damaged, and has been written anew.
struct Restamped {
    std::string node;
};

// A blank disk that is mounted at the node's location has taken the node's place.
struct DiskReplaced {
    std::string node;
    std::string location;
};

} // namespace event

using AdminEvent =
    std::variant<event::Progress, event::Aborted, event::Failed, event::CheckFailed, event::Verified,
                 event::Repaired, event::LogRepaired, event::Packed, event::LeftoversCleared,
                 event::OldCopyCleared, event::Moved, event::Restamped, event::DiskReplaced>;

} // namespace maka::store
