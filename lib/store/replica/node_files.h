// What concerns a node's directory as a whole, such as its own files in `<node>/.maka`.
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

// Where a node ignores case, `path` may lead to another repository's directory. This then throws `node_down`.
void expect_own_spelling(const std::string& node_directory, std::string_view path);

} // namespace maka::store
