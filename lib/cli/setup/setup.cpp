#include "cli/setup/setup.h"

#include "cli/common/config_editor.h"
#include "cli/common/output.h"
#include "cli/common/subcommands.h"
#include "cli/common/workspace.h"
#include "git/repo/settings.h"
#include "platform/base/log.h"
#include "platform/base/text.h"

#include <algorithm>
#include <array>

namespace maka::cli {
namespace {

constexpr const char* setup_synopsis = R"(usage: git maka setup [--undo]

Adds what submodules and Git LFS need to your global git config, and prints each change.
Clone, fetch and push work without it.)";

struct Setting {
    const char* key;
    const char* value;
    // The key's other values stay beside this one.
    bool is_list = false;
};

constexpr std::array wanted_settings = {
    // Admission has its own rule for URLs that the user did not type.
    Setting{"protocol.maka.allow", "always"},
    Setting{"lfs.customtransfer.maka.path", "git"},
    Setting{"lfs.customtransfer.maka.args", "maka lfs-agent"},
    // Else git-lfs starts eight agents, even for one object.
    Setting{"lfs.customtransfer.maka.concurrent", "false"},
    // git-lfs compares scheme and host, so this matches every maka:: URL and no other.
    Setting{"lfs.maka::.standalonetransferagent", "maka"},
    // git-lfs would take maka:// for an ssh host called "maka".
    Setting{"url.maka::maka://.insteadOf", "maka://", true},
};

// Has "<key>" for each key that setup changed, and "<key>=<value>" for each value that it had before.
constexpr const char* record_key = setting::setup_changed.name;

bool is_in_force(const Setting& setting, const Arguments& values) {
    return setting.is_list ? std::ranges::count(values, setting.value) > 0
                           : !values.empty() && values.back() == setting.value;
}

bool is_about(std::string_view note, const Setting& setting) {
    return take_until(note, '=') == setting.key;
}

bool apply(const ConfigEditor& file, const Setting& setting) {
    const Arguments before = file.values(setting.key);
    if (is_in_force(setting, before)) {
        return false;
    }
    // The record comes first, so that an interrupted run can be undone too.
    Arguments record = file.values(record_key);
    std::erase_if(record, [&](const std::string& note) { return is_about(note, setting); });
    record.emplace_back(setting.key);
    for (const std::string& value : setting.is_list ? Arguments() : before) {
        record.push_back(concat(setting.key, "=", value));
    }
    file.assign(record_key, record);

    const bool replaces = !setting.is_list && !before.empty();
    if (replaces) {
        file.assign(setting.key, {setting.value});
    } else {
        file.add(setting.key, setting.value);
    }
    print_line(Tone::good, "set",
               concat(setting.key, " = ", setting.value,
                      replaces ? concat(" (was ", quote(before.back()), ")") : ""));
    return true;
}

void put_back(const ConfigEditor& file, const Setting& setting, const Arguments& record) {
    Arguments before;
    for (std::string_view note : record) {
        if (take_prefix(note, concat(setting.key, "="))) {
            before.emplace_back(note);
        }
    }
    if (!is_in_force(setting, file.values(setting.key))) {
        print_line(Tone::warning, "kept", concat(setting.key, ", which was changed since"));
    } else if (before.empty()) {
        file.remove(setting.key, setting.value);
        print_line(Tone::good, "unset", setting.key);
    } else {
        file.assign(setting.key, before);
        print_line(Tone::good, "restored", concat(setting.key, " = ", before.back()));
    }
}

void set_up(const ConfigEditor& file) {
    if (std::ranges::count_if(wanted_settings,
                              [&](const Setting& setting) { return apply(file, setting); }) == 0) {
        print_line("nothing to change: it is all set up");
    }
    for (const std::string& key : missing_setup(Workspace().config())) {
        log::warning(concat("another config file or option overrides ", key, " here"));
    }
}

void undo(const ConfigEditor& file) {
    const Arguments record = file.values(record_key);
    for (const Setting& setting : wanted_settings) {
        if (std::ranges::count(record, setting.key) > 0) {
            put_back(file, setting, record);
        }
    }
    file.assign(record_key, {});
    if (record.empty()) {
        print_line("nothing to undo");
    }
}

} // namespace

std::vector<std::string> missing_setup(const git::Config& config) {
    std::vector<std::string> keys;
    for (const Setting& setting : wanted_settings) {
        Arguments values;
        for (const git::ConfigEntry& entry : config.all(setting.key)) {
            values.push_back(entry.value.value_or(""));
        }
        if (!is_in_force(setting, values)) {
            keys.emplace_back(setting.key);
        }
    }
    return keys;
}

int setup(const Arguments& arguments) {
    CommandLine line{setup_synopsis};
    line.options.add_options()("undo", "put back what was there before");
    const auto values = line.parse(arguments);
    if (!values) {
        return 0;
    }
    if (!line.operands.empty()) {
        throw UsageError("expected no arguments");
    }
    if (values->count("undo") > 0) {
        undo(ConfigEditor::of_user());
    } else {
        set_up(ConfigEditor::of_user());
    }
    return 0;
}

} // namespace maka::cli
