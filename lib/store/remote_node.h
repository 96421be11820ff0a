// A node on another host. Each call is one round trip on one connection; node_service.h is the far end.
#pragma once

#include "catalog/connection.h"
#include "store/node.h"

namespace maka::store {

// `path` is the node's directory on that host.
std::shared_ptr<Node> open_remote_node(std::shared_ptr<catalog::Connection> connection,
                                       const std::string& path, const std::string& store,
                                       const std::string& identity, platform::Duration longest_lock_wait);

} // namespace maka::store
