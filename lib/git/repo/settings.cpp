#include "git/repo/settings.h"

#include "platform/base/error.h"
#include "platform/base/text.h"

#include <algorithm>

namespace maka::setting {

std::string Key::name_for(std::string_view subsection) const {
    std::string result = name;
    if (const std::size_t start = result.find('<'); start != std::string::npos) {
        result.replace(start, result.find('>') + 1 - start, subsection);
    }
    return result;
}

bool Flag::read(const git::Config& config) const {
    return config.boolean(name).value_or(by_default);
}

platform::Duration Timeout::read(const git::Config& config) const {
    constexpr std::chrono::milliseconds longest = std::chrono::hours(24);
    const std::int64_t value = config.integer(name).value_or(by_default.count());
    if (value < 0 || value > longest.count()) {
        throw Error(Fault::bad_config, concat(name, " is ", value, ", but must be from 0 to ",
                                              longest.count(), " milliseconds"));
    }
    if (value < least.count()) {
        throw Error(Fault::bad_config, concat(name, " must be at least ", least.count(), " milliseconds"));
    }
    return std::chrono::milliseconds(value);
}

const Key* find_key(std::string_view key) {
    const std::string wanted = git::canonical_key(key);
    const auto* row = std::ranges::find_if(all_keys, [&](const Key* known) {
        return glob_matches(git::canonical_key(known->name_for("*")), wanted);
    });
    return row == all_keys.end() ? nullptr : *row;
}

} // namespace maka::setting
