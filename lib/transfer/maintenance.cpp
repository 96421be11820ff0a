#include "transfer/maintenance.h"

#include "git/programs.h"
#include "platform/error.h"
#include "platform/log.h"
#include "platform/path.h"
#include "platform/text.h"

#include <algorithm>

namespace maka::transfer {
namespace {

bool is_due(const git::Repository& repository) {
    const git::Config& config = repository.config;
    const std::int64_t loose_limit = config.integer("gc.auto").value_or(6700);
    if (loose_limit <= 0 || config.boolean("receive.autogc") == false ||
        config.boolean("maintenance.auto") == false) {
        return false;
    }
    // As git does, it takes one of the 256 directories as a sample.
    const std::string& objects = repository.layout.object_dir;
    if (std::ssize(platform::list_directory(platform::join(objects, "17"))) > (loose_limit + 255) / 256) {
        return true;
    }
    std::int64_t packs = 0;
    for (const auto& [name, kind] : platform::list_directory(platform::join(objects, "pack"))) {
        packs += (name.ends_with(".pack") ? 1 : 0) - (name.ends_with(".keep") ? 1 : 0);
    }
    const std::int64_t pack_limit = config.integer("gc.autoPackLimit").value_or(50);
    return pack_limit > 0 && packs > pack_limit;
}

} // namespace

void start_maintenance_if_due(const git::Repository& repository) {
    try {
        if (is_due(repository)) {
            log::debug("maintenance", {});
            platform::Command command =
                git::git_command(repository, {"-C", repository.layout.git_dir, "gc", "--auto", "--quiet"});
            git::sync_everything(command.environment);
            git::capture(command);
        }
    } catch (const Error& error) {
        log::warning(concat("maintenance did not start: ", error.what()));
    }
}

} // namespace maka::transfer
