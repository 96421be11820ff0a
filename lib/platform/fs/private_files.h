// Files that only this process's user may change, so that it can believe them.
#pragma once

#include "platform/base/filesystem.h"

#include <string>

namespace maka::platform {

// Makes the directory, and any missing parents, for this user alone. Returns false if it is not there
// afterwards, or if the nearest directory that was there is another user's, as when root runs with that
// user's HOME.
bool make_private_directory(const std::string& path);

// Whether the file is this user's, and no other user may write to it.
bool is_private(const FileStatus& status);

} // namespace maka::platform
