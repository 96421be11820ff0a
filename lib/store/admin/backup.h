// Backups as Git bundles. Each repository has a directory `<name>@backup` with numbered bundles and a
// manifest. A bundle lists every ref of one decided state, and holds the objects that the earlier bundles
// lack.
#pragma once

#include "store/admin/create.h"

namespace maka::store {

struct BackedUp {
    // The new bundle's path; empty if none was needed.
    std::string bundle = {};
    std::uint64_t bytes = 0;
    bool has_changed = false;
};

struct BackupOptions {
    // With a whole bundle, as also happens if one is missing or cut short. The old ones go to `earlier/`.
    bool starts_anew = false;
    bool is_dry_run = false;
};

// The manifest is replaced after the bundle is written, so a kill leaves the earlier backup whole.
BackedUp back_up(Store& store, const std::string& name, const std::string& directory,
                 const BackupOptions& how);

// The names of the repositories in a backup.
std::vector<std::string> backed_up_names(const std::string& directory);

// False if the store has it already, just as it was backed up. Throws `repository_exists` if it has another.
bool restore_backup(Store& store, const std::string& name, const std::string& directory, bool dry_run);

} // namespace maka::store
