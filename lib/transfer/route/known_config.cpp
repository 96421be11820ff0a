#include "transfer/route/known_config.h"

#include "platform/base/text.h"
#include "transfer/route/known_values.h"

#include <algorithm>

namespace maka::transfer {
namespace {

// Git refuses a repository of version 0 that has one of the later extensions.
bool contradicts_version(const git::ConfigEntry& entry, const git::Config& config) {
    return (entry.key == "extensions.objectformat" || entry.key == "extensions.refstorage" ||
            entry.key == "extensions.relativeworktrees") &&
           git::parse_number(config.text("core.repositoryFormatVersion")) == 0;
}

bool is_known(const git::ConfigEntry& entry, const git::Repository& repository, Direction direction) {
    std::string_view name = entry.key;
    const std::string_view section = take_until(name, '.');
    const bool is_remote = repository.side == git::Side::remote;
    const bool receives = is_remote == (direction == Direction::push);

    if (name == "fsckobjects" && (section == "transfer" || section == "fetch" || section == "receive")) {
        const bool applies = receives && section != (is_remote ? "fetch" : "receive");
        const std::optional<bool> is_on = git::parse_boolean(entry.value);
        return is_on == false || (is_on.has_value() && !applies);
    }
    if (const Familiarity familiarity = familiarity_of(entry); familiarity != Familiarity::unknown_key) {
        return familiarity == Familiarity::known && !contradicts_version(entry, repository.config);
    }
    if (section == "core" || section == "extensions" || section == "pack" || section == "transfer") {
        return false;
    }
    if (!is_remote) {
        return section != "fetch" || !receives;
    }
    return receives ? section != "receive" && section != "hook" : section != "uploadpack";
}

} // namespace

const git::ConfigEntry* first_unknown_setting(const git::Repository& repository, Direction direction) {
    const auto& entries = repository.config.entries();
    const auto found = std::ranges::find_if_not(
        entries, [&](const git::ConfigEntry& entry) { return is_known(entry, repository, direction); });
    return found == entries.end() ? nullptr : &*found;
}

} // namespace maka::transfer
