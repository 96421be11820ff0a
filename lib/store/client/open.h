// Opens a store, its catalog or its nodes. Each way to do so takes an `admission::StorePlace`, which only the
// gate makes, so code that skips admission does not compile.
//
// `config` is always the user's: it gives the timeouts, the ssh command, and who acts. An impossible value in
// it throws `bad_config`.
#pragma once

#include "admission/ticket.h"
#include "store/client/descriptor.h"
#include "store/client/known_nodes.h"
#include "store/commit/replica_states.h"

namespace maka::store {

Timeouts timeouts_in(const git::Config& config);

// Goes by the directory's descriptor, and throws `bad_request` if there is none. The catalog and the nodes
// are contacted only when they are first needed.
Store open_store(const admission::StorePlace& place, const git::Config& config);
// Opens the store for work on the repository `name`. If the catalog is on another host, this starts ssh to
// the nodes that probably keep the repository, so that they connect while the catalog is being asked.
Store open_store_for(const admission::StorePlace& place, const std::string& name, Goal goal,
                     const git::Config& config);

// The rest is for making, moving and recovering a store, when the directory's descriptor is absent or is
// about to change.

Store open_store(const admission::StorePlace& place, const Descriptor& descriptor, const git::Config& config,
                 catalog::IfMissing if_missing = catalog::IfMissing::fail);
// The nodes must be stamped with `store_identity` for any call but those that read or write the stamp.
Store::NodeOpener node_opener(const admission::StorePlace& place, const std::string& store_identity,
                              const git::Config& config);
std::shared_ptr<catalog::Catalog> open_catalog(const admission::StorePlace& place,
                                               const catalog::Location& location, const git::Config& config);
// Opens a catalog that the admitted store's own files or nodes name, such as the one that it has moved to.
// `catalog_place` is as `place_of` gives it, and `credentials` supplies only the TLS files.
std::shared_ptr<catalog::Catalog> open_catalog_at(const admission::StorePlace& place,
                                                  const std::string& catalog_place,
                                                  catalog::Location credentials, const git::Config& config);

// How nodes and messages name a catalog: by its URL, or if it is embedded, by the store's directory.
std::string place_of(const catalog::Location& location, const std::string& directory);
// Returns nothing if the catalog is empty.
std::optional<catalog::Settings> settings_in(catalog::Catalog& catalog);

} // namespace maka::store
