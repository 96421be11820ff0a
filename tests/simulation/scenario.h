// The life of one repository under faults, as a seed decides it.
#pragma once

#include "world.h"

namespace maka::simulation {

// The first promise that was broken; empty if none was.
std::string simulate(World& world);

} // namespace maka::simulation
