// `maka-inspect`: runs the helper's own admission once and explains the verdict. It changes nothing.
#pragma once

#include "cli/program/command_line.h"

namespace maka::cli {

int inspect(const Arguments& arguments);

} // namespace maka::cli
