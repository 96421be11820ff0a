// The files of a node as a whole, in `<node>/.maka`.
#pragma once

#include "store/model/node_admin.h"

namespace maka::store {

std::string own_files_of(const std::string& node_directory);

// Nothing if the node has no notice, or a damaged one.
std::optional<CatalogNotice> read_notice(const std::string& node_directory);
// Does nothing if the node has a newer notice.
void write_notice(const std::string& node_directory, const CatalogNotice& notice);

// The highest epoch in which a replica was removed from the node, which `recover` must get past.
std::uint64_t last_epoch_of_removal(const std::string& node_directory);

} // namespace maka::store
