// Why a request to a member of etcd failed, and what to do about it.
#pragma once

#include "platform/base/error.h"

#include <functional>
#include <optional>
#include <string>

namespace maka::catalog {

struct HttpReply {
    // libcurl's result, and its words for a failure.
    int result = 0;
    std::string failure = {};
    bool may_have_arrived = false;
    long status = 0;
    std::string body = {};
};

struct EtcdRefusal {
    enum class Kind {
        // Another try may succeed, as after an election.
        passing,
        // Only another member may do better.
        of_member,
        // The rest hold for the whole cluster.
        of_cluster,
        no_space,
        too_large,
        compacted,
        // The lease named is not there, or is there already.
        lease,
    };

    Kind kind;
    std::string cause;
    std::string hint;
};

// An error that keeps the refusal's kind, for callers that can handle some kinds.
struct EtcdError : Error {
    explicit EtcdError(const EtcdRefusal& refusal)
        : Error(refusal.kind == EtcdRefusal::Kind::too_large ? Fault::bad_request
                                                             : Fault::catalog_unreachable,
                refusal.cause, refusal.hint),
          kind(refusal.kind) {}

    EtcdRefusal::Kind kind;
};

// Explains a failed request, and returns nothing if the reply is etcd's answer. `endpoint` is such as
// `https://host:2379`. To tell some causes apart it asks that host and port more, through `get`, which takes
// a URL.
std::optional<EtcdRefusal> refusal_in(const HttpReply& reply, const std::string& endpoint,
                                      const std::function<HttpReply(const std::string&)>& get);

// Explains one of the "errors" in a member's status, and returns nothing unless it is an alarm.
std::optional<EtcdRefusal> refusal_for_alarm(std::string_view error);

} // namespace maka::catalog
