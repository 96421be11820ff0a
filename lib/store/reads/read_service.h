// Reads that git's own programs serve from one replica: shallow, filtered and many-ref fetches, and archives.
//
// A client cannot take back what it has been sent. So no byte of an answer goes out until all the objects in
// it have been checked, and a request that fails can be put to another replica. That needs requests which
// stand alone, so a fetch always speaks version 2 of git's protocol; the client follows the server in that.
#pragma once

#include "git/repo/repository.h"
#include "git/repo/service.h"
#include "store/model/ref_table.h"

#include <optional>
#include <string>
#include <string_view>

namespace maka::store {

class ReadClient {
public:
    virtual ~ReadClient() = default;

    // Ends the answer to the last request, and waits for another: packets up to a flush, or none to ask for
    // the capabilities. Nothing once the client has hung up.
    virtual std::optional<std::string> next_request() = 0;
    // Sends a piece of the answer.
    virtual void send(std::string_view bytes) = 0;
};

// Answers as `upload-pack` or `upload-archive` would if the replica had exactly `refs`, until the client
// hangs up. What git itself objects to is thrown as `git_failed`, in git's words.
void serve_reads(const git::Repository& replica, const RefTable& refs, git::Service service,
                 ReadClient& client);

} // namespace maka::store
