#include "transfer/push/maintenance.h"

#include "git/repo/programs.h"
#include "platform/base/error.h"
#include "platform/base/log.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#include <algorithm>

namespace maka::transfer {
namespace {

bool passes_gc_thresholds(const git::Repository& repository) {
    const git::Config& config = repository.config;
    const std::int64_t loose_limit = config.integer("gc.auto").value_or(6700);
    if (loose_limit <= 0) {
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

// Whether the setting may make a task due before gc's thresholds are passed. Only git can tell when.
bool may_advance_a_task(const git::ConfigEntry& entry) {
    std::string_view name = entry.key;
    if (!take_prefix(name, "maintenance.") || name == "auto" || name == "autodetach" || name == "repo" ||
        name == "gc.enabled" || name.ends_with(".schedule")) {
        return false;
    }
    if (name == "strategy") {
        const std::string strategy = to_lower(entry.value.value_or(""));
        return strategy != "gc" && strategy != "incremental" && strategy != "none";
    }
    const bool is_switch = name.ends_with(".enabled") || name.ends_with(".auto");
    return !is_switch || git::parse_boolean(entry.value) != false;
}

// Git's arguments; none if nothing is to be started.
std::vector<std::string> maintenance_arguments(const git::Repository& repository) {
    const git::Config& config = repository.config;
    const std::optional<bool> is_enabled = config.boolean("maintenance.auto");
    if (config.boolean("receive.autogc") == false || is_enabled == false) {
        return {};
    }
    const bool gc_is_off = config.integer("gc.auto").value_or(1) <= 0;
    const bool gc_is_due = passes_gc_thresholds(repository);
    const bool has_only_other_tasks = gc_is_off && is_enabled == true;
    if (!gc_is_due && !has_only_other_tasks && std::ranges::none_of(config.entries(), may_advance_a_task)) {
        return {};
    }
    // From 2.55, `gc.auto=0` turns all tasks off, unless `maintenance.auto` says otherwise.
    if (gc_is_off && !is_enabled.has_value() && !git::git_is_older_than(2, 55)) {
        return {};
    }
    if (!git::git_is_older_than(2, 47)) {
        const bool detaches =
            config.boolean("maintenance.autoDetach").value_or(config.boolean("gc.autoDetach").value_or(true));
        return {"maintenance", "run", "--auto", "--quiet", detaches ? "--detach" : "--no-detach"};
    }
    if (!git::git_is_older_than(2, 45)) {
        return {"maintenance", "run", "--auto", "--quiet"};
    }
    if (gc_is_due && config.boolean("maintenance.gc.enabled") != false) {
        return {"gc", "--auto", "--quiet"};
    }
    return {};
}

} // namespace

bool must_stop_gc_of_receive_pack(const git::Config& config) {
    const auto is_off = [&](std::string_view key) {
        const git::ConfigEntry* entry = config.find(key);
        return entry != nullptr && git::parse_boolean(entry->value) == false;
    };
    return (is_off("maintenance.auto") || is_off("maintenance.gc.enabled")) && git::git_is_older_than(2, 45);
}

void start_maintenance_if_due(const git::Repository& repository) {
    try {
        if (std::vector<std::string> arguments = maintenance_arguments(repository); !arguments.empty()) {
            log::debug("maintenance", {});
            arguments.insert(arguments.begin(), {"-C", repository.layout.git_dir});
            platform::Command command = git::git_command(repository, arguments);
            git::sync_everything(command.environment);
            git::capture(command);
        }
    } catch (const Error& error) {
        log::warning(concat("maintenance did not start: ", error.what()));
    }
}

} // namespace maka::transfer
