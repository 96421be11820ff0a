// The settings that the fast routes know, each with the values that git takes for it.
#pragma once

#include "git/base/config.h"

namespace maka::transfer {

enum class Familiarity { known, unknown_key, unknown_value };

// A value is unknown if git would die of it, or if only a later git gives it a meaning.
Familiarity familiarity_of(const git::ConfigEntry& entry);

} // namespace maka::transfer
