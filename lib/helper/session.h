// Git's remote-helper protocol (gitremote-helpers(7)) on standard input and output.
#pragma once

#include <string>

namespace maka::helper {

// Serves commands until git hangs up, admitting afresh for each. Returns the exit code; faults throw.
int run_session(const std::string& remote_name, const std::string& url);

} // namespace maka::helper
