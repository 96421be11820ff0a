// Backups as Git bundles. Each repository has a directory `<name>@backup` with numbered bundles and a
// manifest. A bundle lists every ref of one decided state, and holds the objects that the earlier bundles
// lack.
#pragma once

#include "store/admin/create.h"
#include "store/admin/job.h"

namespace maka::store {

struct BackedUp {
    // The new bundle's path, if one was needed.
    std::optional<std::string> bundle = std::nullopt;
    std::uint64_t bytes = 0;
    bool has_changed = false;
};

struct BackupOptions {
    // Start again with a whole bundle, as also happens if one is missing or cut short. The old bundles go to
    // `earlier/`.
    bool starts_anew = false;
    RunMode mode = RunMode::apply;
};

// The repositories that a backup takes: all but the removed ones.
std::vector<std::string> names_to_back_up(Store& store);

// The manifest is replaced after the bundle is written, so a kill leaves the earlier backup whole.
BackedUp back_up(Store& store, const std::string& name, const std::string& directory,
                 const BackupOptions& how);

// The names of the repositories in a backup.
std::vector<std::string> backed_up_names(const std::string& directory);

enum class RestoreOutcome { restored, unchanged };

// Leaves a repository unchanged that the store has already, just as it was backed up. Throws
// `repository_exists` if the store has one of that name with other refs.
RestoreOutcome restore_backup(Store& store, const std::string& name, const std::string& directory,
                              RunMode mode);

} // namespace maka::store
