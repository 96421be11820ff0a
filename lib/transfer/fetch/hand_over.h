// Reads that git's own programs serve, after admission.
#pragma once

#include "admission/ticket.h"
#include "git/repo/service.h"
#include "platform/process/process.h"
#include "transfer/fetch/fetch.h"
#include "transfer/fetch/ref_check.h"

#include <string_view>

namespace maka::transfer {

// What is known of the client before it asks for the refs.
struct Reader {
    // Null outside a repository.
    const git::Repository* local;
    bool may_be_cloning;
    // Other fetches may be updating the same refs, so the helper must hold the clone's lock until git has
    // finished.
    bool must_keep_clone_lock;
    Pruning pruning = Pruning::never;
    // The client is `git fetch`, and not a command that may only list the refs.
    bool is_fetching = false;
    // Throws if the client could take one of these refs for absent, whatever it is shown.
    std::function<void(const git::UnreadableRefs&)> expect_safe_to_list = [](const git::UnreadableRefs&) {};
};

// Whether the fetch has something that a list and `fetch-pack` cannot convey between them.
bool needs_connection(const git::Repository& remote, const Reader& reader, const FetchOptions& options);

// Why the client should talk to `upload-pack` from the start, instead of asking for a list and then objects.
HandOverReason reason_to_connect(const git::Repository& remote, const Reader& reader,
                                 const FetchOptions& options);

// Runs `upload-pack` or `upload-archive` on this process's standard input and output.
platform::Exit serve(admission::Ticket ticket, git::Service service, const git::CustomService& custom_service,
                     const git::Config& client_config);

// Has `git fetch-pack` bring the objects, for a fetch whose refs the helper has listed.
Fetched run_fetch_pack(const git::Repository& remote, const git::Repository& local,
                       const std::vector<git::ObjectId>& wanted, const FetchOptions& options);

} // namespace maka::transfer
