// Carries the requests and answers of `serve_reads` between a client and a node on another host.
//
// The host sends an answer in pieces, and then a document: an empty one to ask for the next request, or its
// error, which ends the exchange. The client sends a document with each request, and at last one with none.
#pragma once

#include "platform/base/error.h"
#include "store/reads/read_service.h"
#include "wire/frames.h"

namespace maka::store {

// The client's end. Returns the host's error, and throws if the wire fails.
std::optional<Error> relay_reads(wire::Wire& wire, ReadClient& client);

// The host's end.
void serve_relayed_reads(wire::Wire& wire, const std::function<void(ReadClient&)>& serve);

} // namespace maka::store
