// A node on another host. Each call is one round trip on one connection; node_service.h is the far end.
#pragma once

#include "platform/fs/temporary_directory.h"
#include "store/model/node.h"
#include "wire/connection.h"

namespace maka::store {

// `path` is the node's directory on that host. Objects in transit lie in `scratch`, whose owner removes them
// even if it has given up on the call; once it is gone, in the system's temporary directory.
std::shared_ptr<Node> open_remote_node(std::shared_ptr<wire::Connection> connection, const std::string& path,
                                       const std::string& store, const std::string& identity,
                                       platform::Duration longest_lock_wait,
                                       std::weak_ptr<platform::TemporaryDirectory> scratch);

} // namespace maka::store
