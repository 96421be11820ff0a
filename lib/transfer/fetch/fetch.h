// Brings objects from a remote into the local repository. Git itself updates the local refs afterwards.
#pragma once

#include "admission/ticket.h"
#include "git/objects/incoming_objects.h"
#include "transfer/fetch/listing.h"

#include <optional>
#include <string>
#include <vector>

namespace maka::transfer {

struct FetchOptions {
    bool progress = false;
    bool quiet = false;
    bool cloning = false;
    bool follow_tags = false;
    bool check_connectivity = false;
    // It may bring older history below tips that are there already.
    bool may_deepen = false;
    std::string custom_service = {};
    // For `git fetch-pack`: what only git handles, such as `--depth=1` or `--filter=blob:none`.
    std::vector<std::string> git_arguments = {};
};

struct Fetched {
    // A `.keep` file that the caller must remove once refs name the objects.
    std::string pack_lock = {};
    // Everything that the wanted objects reach is known to be there.
    bool is_connected = false;
    // Holds off `git gc` from any other new pack for as long as it lives.
    std::optional<git::IncomingObjects> guard = std::nullopt;
};

// Why this fetch would be handed over, as far as that can be told before any object is read.
HandOverReason reason_to_hand_over_fetch(const git::Repository& remote, const git::Repository* local,
                                         const FetchOptions& options);

// The objects are durable when it returns.
Fetched fetch(admission::Ticket ticket, const Listing& listing, const git::Repository& local,
              const std::vector<git::ObjectId>& wanted, const FetchOptions& options);

} // namespace maka::transfer
