#include "admission/roots.h"

#include "git/repo/config_files.h"
#include "git/repo/settings.h"
#include "platform/base/error.h"
#include "platform/base/filesystem.h"
#include "platform/base/path.h"
#include "platform/base/system.h"
#include "platform/base/text.h"

#include <algorithm>

namespace maka::admission {

std::string directory_setting(std::string_view value, std::string_view source) {
    const auto path = git::expand_path(std::string(trim(value)));
    if (!path || !platform::is_absolute(*path)) {
        throw Error(Fault::bad_config, concat(quote(value), " in ", source, " is not an absolute path"),
                    "start it with / or ~/");
    }
    return *path;
}

Roots::Roots(const git::Config& config) {
    if (const auto list = setting::roots_variable.read()) {
        sources_.push_back({setting::roots_variable.name});
        for (const std::string_view value : split(*list, platform::path_list_separator)) {
            add(setting::roots_variable.name, value);
        }
    }
    for (const git::ConfigEntry& entry : config.all(setting::root.name)) {
        add(concat(setting::root.name, " in the ", name_of(entry.scope), " config"),
            entry.value.value_or(""));
    }
}

void Roots::add(const std::string& source, std::string_view value) {
    if (sources_.empty() || sources_.back().name != source) {
        sources_.push_back({source});
    }
    // A root that cannot be reached holds nothing.
    if (std::string real;
        !trim(value).empty() && !platform::get_real_path(directory_setting(value, source), real)) {
        sources_.back().directories.push_back(std::move(real));
    }
}

const std::string* Roots::excluder(std::string_view real_path) const {
    const auto holds_it = [&](const std::string& root) { return platform::is_within(real_path, root); };
    const auto found = std::ranges::find_if(
        sources_, [&](const Source& source) { return std::ranges::none_of(source.directories, holds_it); });
    return found == sources_.end() ? nullptr : &found->name;
}

} // namespace maka::admission
