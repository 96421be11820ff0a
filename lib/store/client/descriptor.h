// The file in a store's directory that says which store it is and where its catalog is.
#pragma once

#include "admission/ticket.h"
#include "store/replica/formats.h"

namespace maka::store {

// Returns nothing if the directory has no descriptor. Throws `damaged_state` for one that does not parse.
std::optional<Descriptor> read_descriptor(const admission::StorePlace& place);
// Returns nothing if the descriptor is absent or damaged.
std::optional<Descriptor> read_sound_descriptor(const admission::StorePlace& place);
// Throws `bad_request` if the directory has no descriptor.
Descriptor require_descriptor(const admission::StorePlace& place);

// Replaces the descriptor durably, and makes the directory if need be.
void write_descriptor(const admission::StorePlace& place, const Descriptor& descriptor);

} // namespace maka::store
