// A store's directory, whose descriptor says which store it is and where its catalog is.
#pragma once

#include "admission/ticket.h"
#include "store/commit/store.h"
#include "store/replica/formats.h"

namespace maka::store {

// Nothing if the directory is not a store's.
std::optional<Descriptor> read_descriptor(const std::string& directory);
// Nothing for a damaged one either.
std::optional<Descriptor> read_sound_descriptor(const std::string& directory);
// Makes the directory if need be.
void write_descriptor(const std::string& directory, const Descriptor& descriptor);

// `config` is the user's: it gives the timeouts, the ssh command, and who acts. Throws `bad_config`.
Timeouts timeouts_in(const git::Config& config);
Store::NodeOpener node_opener(const std::string& store, const git::Config& config);
std::shared_ptr<catalog::Catalog> open_catalog(const std::string& directory,
                                               const catalog::Location& location, const git::Config& config,
                                               catalog::IfMissing if_missing = catalog::IfMissing::fail);
Store open_store(const std::string& directory, const Descriptor& descriptor, const git::Config& config,
                 catalog::IfMissing if_missing = catalog::IfMissing::fail);
// As in `CatalogNotice`.
std::string place_of(const catalog::Location& location, const std::string& directory);
// Nothing if the catalog is empty.
std::optional<catalog::Settings> settings_in(catalog::Catalog& catalog);
// The catalog at a place, reached with the TLS files of `credentials`.
std::shared_ptr<catalog::Catalog> open_catalog_at(const std::string& place, catalog::Location credentials,
                                                  const git::Config& config);
// What `remember_nodes` has written, if that can be read.
std::optional<catalog::Settings> recall_nodes(const std::string& directory);

// Throws `bad_request` if the directory is not a store's.
Descriptor require_descriptor(const std::string& directory);
Store open_store(const admission::StorePlace& place, const git::Config& config);

// For one repository. If the catalog is far away, this starts ssh to the nodes that probably keep it while
// the catalog is still being asked. It guesses by what `remember_nodes` has written.
Store open_store_for(const admission::StorePlace& place, const std::string& name, bool needs_all_replicas,
                     const git::Config& config);
// It never fails: a directory that cannot be written goes on with what it has.
void remember_nodes(const std::string& directory, const catalog::Settings& settings);

} // namespace maka::store
