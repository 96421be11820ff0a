// Brings objects from a remote into the local repository. Git itself updates the local refs afterwards.
#pragma once

#include "admission/ticket.h"
#include "git/objects/incoming_objects.h"
#include "git/repo/service.h"
#include "transfer/fetch/listing.h"
#include "transfer/route/progress.h"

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
    // The fetch may bring older history below tips that are there already.
    bool may_deepen = false;
    git::CustomService custom_service = std::nullopt;
    // For `git fetch-pack`: what only git handles, such as `--depth=1` or `--filter=blob:none`.
    std::vector<std::string> git_arguments = {};

    // Null unless the user wants to see progress.
    [[nodiscard]] log::MessageSink* progress_sink() const {
        return progress ? &log::standard_error() : nullptr;
    }
};

struct Fetched {
    // A `.keep` file that the caller must remove once refs name the objects.
    std::optional<std::string> pack_lock = std::nullopt;
    // Everything that the wanted objects reach is known to be there.
    bool is_connected = false;
    // Keeps `git gc` away from the fetch's other new packs for as long as it lives.
    std::optional<git::IncomingObjects> guard = std::nullopt;
};

// The local end of a fetch whose objects Maka copies itself, from a plain repository or from a replica.
class FetchInProcess {
public:
    using Copier = std::function<void(git::IncomingObjects&, Progress&)>;

    explicit FetchInProcess(const git::Repository& local) : incoming_(local) {}

    // Has `copy` add `count` objects, and makes them durable. It may be called again for more.
    void take_in(std::size_t count, log::MessageSink* progress_sink, const Copier& copy);
    // Call once all that the wanted objects reach has been taken in.
    Fetched finish() &&;

private:
    git::IncomingObjects incoming_;
};

// Why this fetch would be handed over, as far as that can be told before any object is read.
HandOverReason reason_to_hand_over_fetch(const git::Repository& remote, const git::Repository* local,
                                         const FetchOptions& options);

// Brings in all that `wanted` reaches and `local` lacks, by the fastest route. The objects are then durable.
Fetched fetch(admission::Ticket ticket, const Listing& listing, const git::Repository& local,
              const std::vector<git::ObjectId>& wanted, const FetchOptions& options);

} // namespace maka::transfer
