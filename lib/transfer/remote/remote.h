// What a URL leads to, for the length of one git command: a plain repository, or one in a store.
// Each step consumes a fresh ticket.
#pragma once

#include "git/repo/service.h"
#include "receive/backend.h"
#include "transfer/fetch/hand_over.h"

namespace maka::transfer {

class Remote : public receive::Backend {
public:
    using Admit = std::function<admission::Ticket()>;

    // Why the client should talk to `service`, `upload-pack` or `upload-archive`, instead of asking for a
    // list. If there is a reason, `serve` may follow.
    virtual HandOverReason reason_to_serve(const admission::Ticket& ticket, git::Service service,
                                           const Reader& reader, const FetchOptions& options) = 0;
    // Runs the service on this process's standard input and output.
    virtual platform::Exit serve(admission::Ticket ticket, git::Service service,
                                 const git::CustomService& custom_service,
                                 const git::Config& client_config) = 0;

    // Reads the refs. What follows here, and all of `Backend`, refers to the latest reading.
    virtual void list(admission::Ticket ticket, Direction direction,
                      const git::CustomService& custom_service) = 0;
    // Visits HEAD, unless it is unborn, and then each ref, with `peeled` set for those that are tags.
    virtual void for_each_peeled(const git::RefVisitor& visit) const = 0;

    // As `transfer::fetch`. It calls `admit` for each copy of the repository that it tries.
    virtual Fetched fetch(const Admit& admit, const git::Repository& local,
                          const std::vector<git::ObjectId>& wanted, const FetchOptions& options) = 0;
};

} // namespace maka::transfer
