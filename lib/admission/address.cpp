#include "admission/address.h"

#include "admission/roots.h"
#include "git/repo/config_files.h"
#include "git/repo/settings.h"
#include "platform/base/error.h"
#include "platform/base/text.h"

namespace maka::admission {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

[[noreturn]] void bad_url(std::string_view url, std::string_view problem) {
    throw Error(Fault::bad_url, concat(quote(url), " ", problem),
                "write maka::<path>, maka:///<path> or maka://<alias>/<path>");
}

// Where the text after `<scheme>://` starts; zero if there is no scheme.
std::size_t after_scheme(std::string_view url) {
    const std::size_t mark = url.find("://");
    return mark != nowhere && url.find('/') == mark + 1 ? mark + 3 : 0;
}

bool has_credential(std::string_view url) {
    const std::size_t start = after_scheme(url);
    const std::string_view authority = url.substr(start, url.find('/', start) - start);
    const std::size_t at = authority.rfind('@');
    if (start == 0) {
        return at != nowhere && authority.find(':') < at;
    }
    // A token may stand in the user's place, and a password may hold a slash.
    return at != nowhere || (authority.find(':') != nowhere && url.find('@', start) != nowhere);
}

std::string alias_directory(std::string_view alias, const git::Config& config) {
    const std::string key = setting::alias_path.name_for(alias);
    const git::ConfigEntry* entry = config.find(key);
    if (entry == nullptr) {
        for (const git::ConfigEntry& other : config.entries()) {
            entry = to_lower(other.key) == to_lower(key) ? &other : entry;
        }
    }
    if (entry == nullptr) {
        throw Error(Fault::bad_url, concat("there is no alias ", quote(alias)),
                    concat("define it with: git config --global ", shell_quote(key),
                           " <directory>; for a path write maka:///<path>"));
    }
    return directory_setting(entry->value.value_or(""), key);
}

} // namespace

Address parse_address(std::string_view url, const git::Config& config) {
    take_prefix(url, "maka::");
    const std::size_t start = after_scheme(url);
    if (has_credential(url)) {
        return {.shown = concat(url.substr(0, start), "***", url.substr(url.rfind('@'))),
                .has_credential = true};
    }
    Address address{std::string(url)};
    std::string_view rest = url.substr(start);
    if (rest.empty()) {
        bad_url(url, "names no path");
    }
    if (start == 0) {
        address.path = git::expand_path(address.shown).value_or(address.shown);
    } else if (!url.starts_with("maka://")) {
        bad_url(url, "is not a path: Maka serves repositories on this machine's filesystems");
    } else if (rest.starts_with('/')) {
        address.path = percent_decoded(rest);
    } else {
        address.alias_directory = alias_directory(take_until(rest, '/'), config);
        address.path = concat(address.alias_directory, "/", percent_decoded(rest));
    }
    return address;
}

} // namespace maka::admission
